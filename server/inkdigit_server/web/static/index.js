import { listModels } from "./api.js";
import { startCards } from "./cards.js";
import { find } from "./dom.js";
import { startLive } from "./live.js";

const form = find("#settings");
const notice = find("#notice");
const { mode, model } = form.elements;
const settings = () => ({ mode: mode.value, model: model.value });
const restarts = [startLive(settings), startCards(settings)];

function restart() {
  for (const each of restarts) each();
}

async function offerModels() {
  try {
    const listing = await listModels();
    const names = listing.models.map(({ name }) => name);
    const chosen = model.value;
    if (String(names) !== String([...model.options].map(({ value }) => value))) {
      model.replaceChildren(...names.map((name) => new Option(name, name)));
      model.value = names.includes(chosen) ? chosen : listing.default;
    }
    if (!notice.hidden || (chosen && chosen !== model.value)) restart();
    notice.hidden = true;
  } catch (error) {
    notice.hidden = false;
    notice.querySelector("p").textContent = error.message;
  }
}

form.addEventListener("change", restart);
notice.querySelector("button").addEventListener("click", offerModels);
// Models come and go while the server runs.
document.addEventListener("visibilitychange", () => document.hidden || offerModels());
offerModels();
