// The server's HTTP API. A call that is refused for want of a token asks for one, and goes on.

import { find } from "./dom.js";
import { request } from "./request.js";

const TOKEN = "inkdigit-token";
const BUSY_RETRIES = 3;

let token = remembered(() => sessionStorage.getItem(TOKEN));
let asking = null;

export const listModels = async () => (await call("v1/models")).json();

/** `mode` is `classify` or `read`. */
export async function ask(mode, image, query, signal) {
  const response = await call(`v1/${mode}`, query, { ...upload(image), signal });
  return (await response.json()).results[0];
}

export async function explain(image, model, signal) {
  const options = { ...upload(image), headers: { Accept: "text/html" }, signal };
  return (await call("v1/explain", { model }, options)).text();
}

function upload(image) {
  const body = new FormData();
  body.append("image", image);
  return { method: "POST", body };
}

async function call(path, query, options = {}) {
  for (let retries = 0; ; ) {
    const sent = token;
    const headers = { ...options.headers, ...(sent && { Authorization: `Bearer ${sent}` }) };
    try {
      return await request(path, query, { ...options, headers });
    } catch (error) {
      if (error.status === 503 && retries++ < BUSY_RETRIES) {
        await new Promise((resolve) => setTimeout(resolve, 500 * retries));
      } else if (error.status !== 401) {
        throw error;
      } else if (sent === token && !(await (asking ??= askForToken()))) {
        throw new Error("This server needs a token.");
      }
    }
  }
}

async function askForToken() {
  const dialog = find("#login");
  const form = dialog.querySelector("form");
  form.reset();
  form.querySelector("[role=alert]").textContent = token ? "The server refused that token." : "";
  find("#in-clear").hidden = isSecureContext;
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  asking = null;
  if (!dialog.returnValue) return false;
  token = form.elements.token.value.trim();
  remembered(() => sessionStorage.setItem(TOKEN, token));
  return true;
}

// A browser that blocks cookies throws at any use of storage.
function remembered(use) {
  try {
    return use();
  } catch {
    return null;
  }
}
