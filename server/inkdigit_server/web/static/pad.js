// A surface to write on, with a mouse, a finger, a pen or the keyboard.

import { button, html, svg } from "./dom.js";

const WIDTH = 640;
const HEIGHT = 440;
const STEP = 20;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEYS = "Arrows move the pen. Space puts it down and lifts it. Backspace undoes; Delete clears.";

/** Fill `container`. `onChange` is called at every change to the drawing. */
export function createPad(container, onChange = () => {}) {
  const ink = svg("g");
  const marks = svg("g");
  const cursor = svg("circle", { r: 11 });
  const surface = svg("svg", {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    tabindex: 0,
    role: "application",
    "aria-label": "Drawing pad",
    "aria-describedby": "pad-keys",
  }, marks, ink, cursor);
  const invitation = html("p", { class: "invitation", "aria-hidden": true });
  const tools = [button({ class: "quiet" }, undo, "Undo"), button({ class: "quiet" }, clear, "Clear")];
  container.append(
    surface,
    invitation,
    html("p", { id: "pad-keys", class: "keys muted" }, KEYS),
    html("div", { class: "buttons" }, ...tools),
  );

  let stroke = null;
  let pointer = null;
  let place = [WIDTH / 2, HEIGHT / 4];
  const held = new Set();

  function begin(point) {
    stroke = ink.appendChild(svg("path", { d: `M${point}` }));
    extend([point]);
  }

  function extend(points) {
    stroke.setAttribute("d", stroke.getAttribute("d") + points.map((point) => `L${point}`).join(""));
    changed();
  }

  function lift() {
    stroke = pointer = null;
    refresh();
  }

  function undo() {
    ink.lastChild?.remove();
    lift();
    onChange();
  }

  function clear() {
    ink.replaceChildren();
    lift();
    onChange();
  }

  function changed() {
    refresh();
    onChange();
  }

  function refresh() {
    invitation.hidden = ink.hasChildNodes();
    // Not `disabled`, which would drop the keyboard's focus.
    for (const tool of tools) tool.setAttribute("aria-disabled", !ink.hasChildNodes());
    cursor.setAttribute("transform", `translate(${place})`);
    cursor.classList.toggle("down", stroke !== null);
  }

  function pointOf({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(surface.getScreenCTM().inverse());
    return [x.toFixed(1), y.toFixed(1)];
  }

  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || pointer !== null) return;
    pointer = event.pointerId;
    surface.setPointerCapture(pointer);
    begin(pointOf(event));
  });
  surface.addEventListener("pointermove", (event) => {
    if (event.pointerId !== pointer) return;
    // Browsers offer the points between frames only over HTTPS and on loopback.
    const between = event.getCoalescedEvents?.() ?? [];
    extend((between.length ? between : [event]).map(pointOf));
  });
  surface.addEventListener("lostpointercapture", (event) => event.pointerId === pointer && lift());

  surface.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in ARROWS) {
      // Two arrows held together make a diagonal.
      for (const key of held.add(event.key)) {
        place = [WIDTH, HEIGHT].map((side, axis) =>
          Math.min(side - STEP, Math.max(STEP, place[axis] + STEP * ARROWS[key][axis])));
      }
      if (stroke) extend([place]);
      else refresh();
    } else if (event.key === " ") {
      if (!event.repeat) (stroke ? lift : begin)(place);
    } else if (event.key === "Backspace") undo();
    else if (event.key === "Delete") clear();
    else return;
    event.preventDefault();
  });
  surface.addEventListener("keyup", (event) => held.delete(event.key));
  surface.addEventListener("blur", () => {
    held.clear();
    if (pointer === null) lift();
  });

  refresh();
  return {
    clear,
    /** An SVG group under the ink, in the pixels of `image()`. */
    marks,
    isEmpty: () => !ink.hasChildNodes(),
    setUp(text, pen) {
      invitation.textContent = text;
      ink.setAttribute("stroke-width", pen);
    },
    /** Return a PNG file of the drawing, black on white in either theme. */
    image() {
      const canvas = html("canvas", { width: WIDTH, height: HEIGHT });
      const context = canvas.getContext("2d", { willReadFrequently: true });
      const lineWidth = Number(ink.getAttribute("stroke-width"));
      Object.assign(context, { fillStyle: "white", lineCap: "round", lineJoin: "round", lineWidth });
      context.fillRect(0, 0, WIDTH, HEIGHT);
      for (const path of ink.children) context.stroke(new Path2D(path.getAttribute("d")));
      // `toBlob` waits for idle time, of which there may be none while the pen moves.
      const bytes = Uint8Array.from(atob(canvas.toDataURL().split(",")[1]), (c) => c.charCodeAt(0));
      return new File([bytes], "drawing.png", { type: "image/png" });
    },
  };
}
