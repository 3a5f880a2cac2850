// How an answer of `classify` or of `read` looks. Only one of `read` has `pages`.

import { html, svg } from "./dom.js";

const WORDS = {
  sure: "Sure",
  unsure: "Unsure",
  blank: "Blank",
  rejected: "Rejected",
  error: "Error",
};
// Longer text does not fit in the large type.
const SHORT = 2;
const LEAST_SHOWN = 0.001;

/** As in the command's output, no score is shown as a certainty. */
const percent = (share) => `${(100 * Math.min(share, 0.999)).toFixed(1)}%`;

const languageOf = (text) => (/\p{Script=Myanmar}/u.test(text) ? "my" : "en");

const numbersOf = (page) => page.rows.flatMap((row) => row.numbers);

export const failure = (error) => ({ status: "error", error: error.message });

export function summary(result) {
  const confidence = result.confidence != null && html("span", {}, percent(result.confidence));
  const advice = adviceFor(result);
  return [
    result.pages ? writing(result) : label(result),
    html("p", { class: `verdict ${result.status}` }, html("b", {}, WORDS[result.status]), " ", confidence),
    advice && html("p", { class: "muted" }, advice),
  ].filter(Boolean);
}

function adviceFor({ status, error, pages }) {
  return {
    unsure: pages ? "Check what is underlined." : "This is a best guess. Check it.",
    blank: "No writing was found.",
    rejected: pages ? "There is writing, but no number." : "Not one character of this model. For several, choose Numbers.",
    error,
  }[status];
}

function label({ label, value }) {
  if (label == null) return null;
  const inAscii = value != null && String(value) !== label && html("small", {}, ` (${value})`);
  return html("p", { class: label.length > SHORT ? "text" : "text short", lang: languageOf(label) }, label, inAscii);
}

function writing({ text, ascii, pages }) {
  if (!text) return null;
  const rows = pages.flatMap((page) => page.rows).filter((row) => row.text);
  const parts = rows.flatMap((row, down) =>
    row.numbers.filter((number) => number.text).flatMap((number, across) => [
      across ? " " : down ? "\n" : "",
      number.status === "sure" ? number.text : html("u", { class: "unsure" }, number.text),
    ]));
  return html("p", { class: "text", lang: languageOf(text) }, ...parts, ascii !== text && html("small", {}, ascii));
}

export function runnersUp({ runners_up: others = [] }) {
  const rows = others.filter(({ confidence }) => confidence >= LEAST_SHOWN).map(({ label, confidence }) => {
    const bar = html("span", { class: "bar" });
    bar.style.setProperty("--share", percent(confidence));
    return html("li", {}, html("span", {}, label), bar, html("span", {}, percent(confidence)));
  });
  if (!rows.length) return "";
  return html("div", { class: "others muted" }, html("p", {}, "Runners-up"), html("ul", {}, ...rows));
}

/** Return the boxes of a digit's result, or of one page of a reading. */
export function boxes(found, margin) {
  if (found.rows) return numbersOf(found).map((number) => box(number.box, number, margin));
  return found.left == null ? [] : [box(found, found, margin)];
}

function box({ left, top, width, height }, { status, text }, margin) {
  return svg("rect", {
    class: status,
    x: left - margin,
    y: top - margin,
    width: width + 2 * margin,
    height: height + 2 * margin,
    rx: margin / 2,
  }, text && svg("title", {}, text));
}
