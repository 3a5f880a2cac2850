// Checking: a person accepts or retypes answers, and saves the results with those cells changed.
"use strict";

const byId = (id) => document.getElementById(id);
const settings = JSON.parse(byId("bar").dataset.settings);
const inputs = [...document.querySelectorAll("main input")];
const doubtful = inputs.filter((input) => ["unsure", "rejected"].includes(input.dataset.status));
const links = new Map(
  [...document.querySelectorAll("aside a[href]")].map((a) => [a.getAttribute("href").slice(1), a]),
);
const asciiDigits = Object.fromEntries(Object.entries(settings.digits).map(([a, b]) => [b, a]));
const formula = new RegExp(`^${settings.formula.replace("\\d", "\\p{Nd}")}`, "u");
/** The text of each checked cell, by its input's id. */
const checked = new Map();
let unsaved = false;

const spelt = (text, digits) => [...text].map((sign) => digits[sign] ?? sign).join("");

const isIncomplete = (input) => input.dataset.column !== "label" && input.value.includes("?");

function show(input) {
  const done = checked.has(input.id);
  input.value = checked.get(input.id) ?? input.defaultValue;
  input.closest("figure").classList.toggle("checked", done);
  const link = links.get(input.id);
  link?.classList.toggle("checked", done);
  if (link) link.querySelector("text").textContent = input.value;
}

function showProgress() {
  const done = doubtful.filter((input) => checked.has(input.id)).length;
  byId("progress").textContent = `Checked ${done} of ${doubtful.length} doubtful`;
}

/** Mark the cell as checked with `text` or, given null, as not checked. */
function record(input, text) {
  if (text === null) checked.delete(input.id);
  else checked.set(input.id, spelt(text.trim(), settings.digits));
  show(input);
  showProgress();
  unsaved = true;
  try {
    localStorage.setItem(settings.id, JSON.stringify([...checked]));
  } catch {
    // Storage may be off or full. Closing the page still asks first.
  }
}

function restore() {
  try {
    for (const [id, text] of JSON.parse(localStorage.getItem(settings.id)) ?? []) {
      if (!byId(id)) continue;
      checked.set(id, text);
      show(byId(id));
    }
  } catch {
    // As above.
  }
}

function go(input) {
  if (!input) return;
  if (!input.offsetParent) location.replace(`#${input.closest("section").id}`);
  input.focus({ preventScroll: true });
  input.closest("figure").scrollIntoView({ block: "nearest" });
}

function pointOut(input) {
  input.select();
  document.querySelector("aside .current")?.classList.remove("current");
  const link = links.get(input.id);
  if (!link) return;
  link.classList.add("current");
  // Only the pane scrolls: scrollIntoView would also move the cards.
  const pane = link.closest("aside");
  const [box, frame] = [link, pane].map((element) => element.getBoundingClientRect());
  if (box.top < frame.top || box.bottom > Math.min(frame.bottom, innerHeight)) {
    pane.scrollBy(0, box.top - frame.top - pane.clientHeight / 3);
  }
}

function onKey(event) {
  const input = event.target;
  const place = inputs.indexOf(input);
  if ((event.ctrlKey || event.metaKey) && event.key === "s") save();
  else if (place < 0 || event.isComposing) return;
  else if (event.key === "ArrowUp" || (event.key === "Enter" && event.shiftKey)) go(inputs[place - 1]);
  else if (event.key === "ArrowDown") go(inputs[place + 1]);
  else if (event.key === "Escape") {
    record(input, null);
    input.select();
  } else if (event.key === "Enter" && input.value === input.defaultValue && isIncomplete(input)) {
    input.setCustomValidity("Type what the ? stands for, or skip this one with ↓.");
    input.reportValidity();
  } else if (event.key === "Enter") {
    record(input, input.value);
    if (input === doubtful.at(-1) || input === inputs.at(-1)) byId("save").focus();
    else go(inputs[place + 1]);
  } else return;
  event.preventDefault();
}

// Each row is one line. Its cells stay as they were written, quotes and all.
const cellsOf = (line) => line.match(/(?:"(?:[^"]|"")*"|[^,]*),/g).map((cell) => cell.slice(0, -1));
const unquoted = (cell) => cell.replaceAll('"', "");
const quoted = (text) => `"${(formula.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;

function corrected(line, columns, input) {
  const cells = cellsOf(`${line},`);
  const get = (column) => unquoted(cells[columns.indexOf(column)] ?? "");
  const set = (column, text) => {
    if (columns.includes(column)) cells[columns.indexOf(column)] = text && quoted(text);
  };
  const { column, ascii, status } = input.dataset;
  const text = checked.get(input.id);
  const plain = spelt(text, asciiDigits);
  set(column, text);
  set(ascii, ascii !== "value" || /^\d+$/.test(plain) ? plain : "");
  set(settings.checked, `${get(settings.checked)} ${column}`.trim());
  set("confidence", "");
  if (columns.includes("to_check")) {
    const left = get("to_check").split(" ").filter((name) => name && name !== column);
    const names = get("regions").split(" ").map((region) => region.split("=")[0]);
    set("to_check", left.join(" "));
    if (!left.length) set("status", names.some(get) ? "sure" : "blank");
  } else {
    set("status", text ? "sure" : status === "blank" ? "blank" : "rejected");
  }
  return cells.join(",");
}

async function save() {
  const typing = document.activeElement;
  if (inputs.includes(typing) && typing.value !== typing.defaultValue) record(typing, typing.value);
  const packed = Uint8Array.from(atob(byId("results").textContent), (sign) => sign.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const [header, ...rest] = (await new Response(stream).text()).split("\n").slice(0, -1);
  const columns = [...header.split(","), settings.checked];
  const lines = rest.map((line) => `${line},`);
  for (const input of [...checked.keys()].map(byId)) {
    lines[input.dataset.line] = corrected(lines[input.dataset.line], columns, input);
  }
  const link = document.createElement("a");
  const csv = `\ufeff${[columns.join(","), ...lines].join("\n")}\n`;
  link.href = URL.createObjectURL(new Blob([csv], { type: "text/csv" }));
  link.download = settings.file;
  link.click();
  unsaved = false;
}

document.addEventListener("keydown", onKey);
for (const input of inputs) {
  input.addEventListener("focus", () => pointOut(input));
  input.addEventListener("input", () => input.setCustomValidity(""));
  input.addEventListener("change", () => {
    if (input.value !== (checked.get(input.id) ?? input.defaultValue)) record(input, input.value);
  });
}
for (const [id, link] of links) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    go(byId(id));
  });
}
byId("save").addEventListener("click", save);
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
byId("bar").hidden = false;
restore();
showProgress();
// On a phone this would cover the page with a keyboard.
if (matchMedia("(hover: hover)").matches) go(doubtful.find((input) => !checked.has(input.id)));
