// The Label screen: the picks one after another, or the rows that a search finds.

import { begin, undo } from "./card.js";
import { byId, counted } from "./dom.js";
import { get, reporting, showProblem } from "./server.js";

const keywords = byId("keywords");
const history = [];

const picks = {
  history,
  skip: "save",
  next: () => get("next"),
  shown: (example) => (byId("label-done").hidden = !!example),
};

export function openLabel() {
  keywords.value = "";
  return begin(picks, "label");
}

async function search(words) {
  if (!words) return openLabel();
  if (!(await get("next", { search: words })).example) {
    return showProblem(`No unlabelled row has every word of “${words}”. Try fewer or shorter words.`);
  }
  const next = async () => {
    const { example, n_found } = await get("next", { search: words });
    return { example, note: `${counted(n_found)} found by your search` };
  };
  const shown = (example) => example || reporting(openLabel)();
  await begin({ history, skip: "save", next, shown, leave: openLabel }, "label");
}

byId("search").addEventListener("submit", reporting(() => search(keywords.value.trim())));
byId("undo-last").addEventListener("click", undo);
keywords.addEventListener("keydown", (event) => event.key === "Escape" && reporting(openLabel)(event));
