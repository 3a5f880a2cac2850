import { button, counted, find, html } from "./dom.js";
import { onFiles, preview } from "./files.js";
import { createPad } from "./pad.js";
import { request } from "./request.js";

const inOrder = new Intl.Collator("en", { numeric: true }).compare;
const { source } = find("#source").elements;
const label = find("#label");
const outcome = find("#outcome");
const undo = find("#undo");
const pad = createPad(find("#pad"), () => (redrawn = true));

let photos = [];
let busy = false;
let redrawn = false;
/** The ids of what this page added, so that it never takes back another phone's image. */
const added = [];

const call = async (...what) => (await request(...what)).json();

function say(text, failed = false) {
  outcome.textContent = text;
  outcome.classList.toggle("error-text", failed);
}

function showSource() {
  find("#photo").hidden = source.value !== "photo";
  find("#pad").hidden = source.value !== "drawing";
}

async function showPhotos(files) {
  photos = files;
  const caption = (text) => html("p", { class: "muted" }, text);
  const several = files.length > 1 && `${files.length} files, all for one label`;
  const frame = find("#preview");
  frame.replaceChildren(caption(several || files[0]?.name || "One character in each photo, upright and in focus."));
  const picture = files.length && (await preview(files[0], 700));
  if (!picture || photos !== files) return;
  picture.canvas.setAttribute("role", "img");
  picture.canvas.setAttribute("aria-label", files[0].name);
  frame.replaceChildren(picture.canvas, several ? caption(several) : "");
}

function showCounts({ folder, counts }) {
  const total = counts.reduce((sum, { count }) => sum + count, 0);
  find("#total").textContent = `${total ? counted(total, "image") : "No images yet"} in ${folder}`;
  counts.sort((one, other) => inOrder(one.label, other.label));
  find("#counts").replaceChildren(...counts.map(({ label: text, count }) => {
    const attributes = { value: text, "aria-label": `${text}: ${counted(count, "image")}` };
    const parts = [html("b", {}, text), html("span", { class: "muted" }, `×${count}`)];
    return html("li", {}, button(attributes, () => chooseLabel(text), ...parts));
  }));
  markLabel();
}

function chooseLabel(text) {
  label.value = text;
  markLabel();
}

function markLabel() {
  for (const chip of document.querySelectorAll("#counts button")) {
    chip.setAttribute("aria-pressed", chip.value === label.value.trim());
  }
}

async function add() {
  const drawn = source.value === "drawing";
  if (drawn ? pad.isEmpty() : !photos.length) {
    throw new Error(drawn ? "Draw a character first." : "Take or choose a photo first.");
  }
  const images = drawn ? [pad.image()] : photos;
  const query = { label: label.value };
  const refused = new Map();
  let last;
  redrawn = false;
  say("Adding…");
  for (const image of images) {
    try {
      last = await call("images", query, { method: "POST", body: image });
      added.push(last.id);
      showCounts(last);
    } catch (error) {
      refused.set(image, images.length > 1 ? `${image.name}: ${error.message}` : error.message);
    }
  }
  // What was refused stays, to be sent again with another label or a better connection.
  if (drawn && last && !redrawn) pad.clear();
  else if (photos === images) showPhotos([...refused.keys()]);
  const done = last && `Added ${counted(images.length - refused.size, "image")} as ${last.label}.`;
  say([done, ...refused.values()].filter(Boolean).join("\n"), refused.size > 0);
}

async function takeBack() {
  const id = added.pop();
  const reply = await call(`images/${id}`, {}, { method: "DELETE" }).catch((error) => {
    if (error.status !== 404) added.push(id);
    throw error;
  });
  showCounts(reply);
  say(`Took back the last image of ${reply.label}.`);
  if (!added.length) find("#labelling button").focus();
}

/** Return a listener for `action`. A second tap while it runs does nothing. */
const alone = (action) => async (event) => {
  event.preventDefault();
  if (busy) return;
  busy = true;
  await action().catch((error) => say(error.message, true));
  busy = false;
  undo.hidden = !added.length;
};

pad.setUp("Draw one character", 14);
onFiles((files) => {
  source.value = "photo";
  showSource();
  showPhotos(files);
  say("");
});
find("#source").addEventListener("change", showSource);
find("#labelling").addEventListener("submit", alone(add));
undo.addEventListener("click", alone(takeBack));
label.addEventListener("input", markLabel);
showPhotos([]);
call("counts").then(showCounts, (error) => say(error.message, true));
