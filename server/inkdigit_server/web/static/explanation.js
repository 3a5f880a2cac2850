// Shows the page that `inkdigit explain` writes, as the server renders it.

import { explain } from "./api.js";
import { button, find } from "./dom.js";

export const explainButton = (image, model, attributes) =>
  button(attributes, () => open(image, model), "Explain");

async function open(image, model) {
  const dialog = find("#explanation");
  const status = dialog.querySelector("[role=status]");
  const frame = dialog.querySelector("iframe").contentWindow;
  const closed = new AbortController();
  dialog.addEventListener("close", () => closed.abort(), { once: true });
  // Keys pressed in a frame do not reach the dialog around it.
  frame.addEventListener("keydown", ({ key }) => key === "Escape" && dialog.close(), { signal: closed.signal });
  frame.document.body.replaceChildren();
  status.textContent = "Drawing each step…";
  dialog.showModal();
  try {
    const text = await explain(image, model, closed.signal);
    // The frame's own parser, because only the frame's policy allows the page's styles.
    const page = new frame.DOMParser().parseFromString(text, "text/html");
    frame.document.body.replaceChildren(page.querySelector("style"), ...page.body.children);
    status.textContent = "";
  } catch (error) {
    if (!closed.signal.aborted) status.textContent = error.message;
  }
}
