// How files reach a page, and their previews.

import { html } from "./dom.js";

// Shows both dark and light strokes on a transparent background.
const BACKDROP = "#c9cbd0";

/** Call `take` with the files that are chosen, photographed, dropped or pasted. */
export function onFiles(take) {
  const give = (files) => files.length && take([...files]);
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const highlight = (on) => document.body.classList.toggle("dropping", on);

  for (const input of document.querySelectorAll("input[type=file]")) {
    input.addEventListener("change", () => {
      give(input.files);
      // Or the same file could not be chosen twice running.
      input.value = "";
    });
  }
  document.addEventListener("paste", (event) => give(event.clipboardData.files));
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(true);
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || highlight(false));
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(false);
    give(event.dataTransfer.files);
  });
}

/**
 * Return a canvas of at most `side` pixels each way, turned clockwise by `rotation`, with the
 * full size as turned. Return null for what the browser can't show, such as PDF and often HEIC.
 */
export async function preview(file, side, rotation = 0) {
  const bitmap = await createImageBitmap(file).catch(() => null);
  if (!bitmap) return null;
  const sides = [bitmap.width, bitmap.height];
  const [width, height] = rotation % 180 ? sides.reverse() : sides;
  const scale = side / Math.max(width, height);
  const canvas = html("canvas", { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
  const context = canvas.getContext("2d");
  Object.assign(context, { fillStyle: BACKDROP, imageSmoothingQuality: "high" });
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.translate(canvas.width / 2, canvas.height / 2);
  context.scale(canvas.width / width, canvas.height / height);
  context.rotate((rotation * Math.PI) / 180);
  context.drawImage(bitmap, -bitmap.width / 2, -bitmap.height / 2);
  bitmap.close();
  return { canvas, width, height };
}
