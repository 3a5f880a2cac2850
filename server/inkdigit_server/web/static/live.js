// Answers for the drawing while it is being drawn.

import { boxes, failure, runnersUp, summary } from "./answers.js";
import { ask } from "./api.js";
import { find, html } from "./dom.js";
import { explainButton } from "./explanation.js";
import { createPad } from "./pad.js";

const MODES = {
  classify: { invitation: "Draw a digit", pen: 14, query: { runners_up: 3 } },
  read: { invitation: "Write a number, or rows of them", pen: 8, query: { rotate: 0 } },
};
// Keeps a moving pen to about ten requests a second.
const PAUSE_MS = 80;

/** `settings()` gives the mode and the model. Return the function to call when they change. */
export function startLive(settings) {
  const pad = createPad(find("#pad"), changed);
  const answer = find("#answer");
  let running = null;
  let behind = false;

  function changed() {
    behind = true;
    if (pad.isEmpty()) restart();
    else if (!running) follow((running = new AbortController()).signal);
  }

  // One request at a time, always of the newest drawing, so answers can't arrive out of order.
  async function follow(signal) {
    // A screen reader waits for the answer that stands.
    answer.setAttribute("aria-busy", true);
    while (behind) {
      behind = false;
      const { mode, model } = settings();
      const image = pad.image();
      const result = await ask(mode, image, { model, ...MODES[mode].query }, signal).catch(failure);
      if (signal.aborted) return;
      show(result, mode === "classify" && !result.error && explainButton(image, model));
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      if (signal.aborted) return;
    }
    running = null;
    answer.removeAttribute("aria-busy");
  }

  function show(result, explain) {
    answer.replaceChildren(...summary(result));
    find("#details").replaceChildren(runnersUp(result), explain || "");
    pad.marks.replaceChildren(...boxes(result.pages?.[0] ?? result, 10));
  }

  function restart() {
    running?.abort();
    running = null;
    const { invitation, pen } = MODES[settings().mode];
    pad.setUp(invitation, pen);
    pad.marks.replaceChildren();
    find("#details").replaceChildren();
    answer.removeAttribute("aria-busy");
    answer.replaceChildren(html("p", { class: "waiting muted" }, "The answer appears here as you draw."));
    if (!pad.isEmpty()) changed();
  }

  restart();
  return restart;
}
