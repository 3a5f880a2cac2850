// A card for each file, newest first, with its picture, boxes and answer.

import { boxes, failure, summary } from "./answers.js";
import { ask } from "./api.js";
import { counted, find, html, svg } from "./dom.js";
import { explainButton } from "./explanation.js";
import { onFiles, preview } from "./files.js";

// Each card holds a picture in memory. A folder is a job for the command.
const MAX_CARDS = 100;
const AT_ONCE = 2;
const PREVIEW_SIDE = { classify: 400, read: 900 };

/** `settings()` gives the mode and the model. Return the function to call when they change. */
export function startCards(settings) {
  const list = find("#cards");
  const remove = find("#remove");
  let cards = [];
  let leftOut = 0;
  let run = new AbortController();

  onFiles((files) => {
    const added = files.slice(0, MAX_CARDS).map((file) => ({ file, element: html("li") }));
    leftOut = Math.max(0, cards.length + files.length - MAX_CARDS);
    cards = [...added, ...cards].slice(0, MAX_CARDS);
    resume();
    added[0].element.scrollIntoView({ block: "nearest" });
  });
  remove.addEventListener("click", () => {
    cards = [];
    leftOut = 0;
    resume();
    find("input[multiple]").focus();
  });

  function resume() {
    run.abort();
    run = new AbortController();
    const waiting = cards.filter((card) => !card.done);
    for (const card of waiting) fill(card, [blankView()], [html("p", { class: "muted" }, "Reading…")]);
    list.replaceChildren(...cards.map((card) => card.element));
    remove.hidden = !cards.length;
    report();
    for (let lane = 0; lane < AT_ONCE; lane++) work(waiting, run.signal);
  }

  async function work(waiting, signal) {
    while (waiting.length) {
      const card = waiting.shift();
      const { mode, model } = settings();
      const result = await ask(mode, card.file, { model }, signal).catch(failure);
      const views = await viewsOf(card.file, result, PREVIEW_SIDE[mode]);
      if (signal.aborted) return;
      const attributes = { class: "quiet", "aria-label": `Explain ${card.file.name}` };
      const explain = mode === "classify" && !result.error && explainButton(card.file, model, attributes);
      fill(card, views, [...summary(result), explain]);
      card.done = true;
      report();
    }
  }

  function fill({ file, element }, views, about) {
    element.className = settings().mode === "read" ? "panel sheet" : "panel";
    element.replaceChildren(
      html("div", { class: "pictures", "aria-hidden": true }, ...views),
      html("div", { class: "about" }, html("h3", { class: "muted" }, file.name), ...about),
    );
  }

  function report() {
    const files = counted(cards.length, "file");
    const state = cards.every((card) => card.done) ? `Read ${files}.` : `Reading ${files}…`;
    const limit = ` The page holds ${MAX_CARDS}, so ${leftOut} did not fit. The inkdigit command takes any number.`;
    const text = cards.length ? state + (leftOut ? limit : "") : "";
    // Setting the same text again would have it read out again.
    if (find("#progress").textContent !== text) find("#progress").textContent = text;
  }

  return () => {
    for (const card of cards) card.done = false;
    resume();
  };
}

const blankView = (text = "") => html("div", { class: "view" }, html("p", { class: "muted" }, text));

async function viewsOf(file, result, side) {
  const pages = result.pages?.filter((page) => !page.error) ?? [];
  // What the server refused may be far too large to decode here.
  const picture = !result.error && (await preview(file, side, pages[0]?.rotation));
  if (picture && pages.length <= 1) return [view(picture, pages[0] ?? result)];
  return [blankView(result.error ? "" : "This browser can't show the file.")];
}

function view({ canvas, width, height }, found) {
  const marks = boxes(found, Math.max(width, height) / 100);
  const element = html("div", { class: "view" }, canvas, svg("svg", { viewBox: `0 0 ${width} ${height}` }, ...marks));
  element.style.setProperty("--shape", width / height);
  return element;
}
