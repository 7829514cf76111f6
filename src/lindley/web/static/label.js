// The Label screen: the picks one after another, or the rows that a search finds.

import { acting, isComposing } from "./actions.js";
import { begin } from "./card.js";
import { byId, counted } from "./dom.js";
import { get } from "./server.js";
import { state, update } from "./state.js";

const keywords = byId("keywords");

const picks = {
  skip: "save",
  next: () => get("next"),
  done: () => (byId("label-done").hidden = false),
};

// A search goes on after an undo.
export async function openLabel(undone = null) {
  const { visit } = state;
  byId("label-done").hidden = byId("search-done").hidden = true;
  if (undone === null) keywords.value = "";
  const reopened = undone === null ? null : await get("example", { position: undone });
  if (visit !== state.visit) return;
  const words = keywords.value.trim();
  await begin(words ? matches(words) : picks, "label", reopened?.example.answer === null ? reopened : null);
}

function matches(words) {
  const next = async () => {
    const { example, n_found } = await get("next", { search: words });
    return { example, note: `${counted(n_found)} found by your search` };
  };
  const done = () => {
    byId("search-done").hidden = false;
    byId("end-search").focus();
  };
  return { skip: "save", next, done, leave: () => openLabel() };
}

async function search() {
  const words = keywords.value.trim();
  if (!words) return openLabel();
  if (!(await get("next", { search: words })).example) {
    return update({ problem: `No unlabelled row has every word of “${words}”. Try fewer or shorter words.` });
  }
  byId("label-done").hidden = byId("search-done").hidden = true;
  await begin(matches(words), "label");
}

const endSearch = acting(() => openLabel());

byId("search").addEventListener("submit", acting(search));
byId("end-search").addEventListener("click", endSearch);
keywords.addEventListener(
  "keydown",
  (event) => event.key === "Escape" && !isComposing(event) && endSearch(event),
);
