// The History screen: changing an answer, and renaming or merging a class.

import { begin, end } from "./card.js";
import { inBrief } from "./content.js";
import { byId, counted, element } from "./dom.js";
import { refreshProgress } from "./progress.js";
import { get, reporting, send } from "./server.js";

const filter = byId("history-filter");
const list = byId("answers");

// For each option of the filter, the answer that it shows; null for all.
let filters = [null];

const wanted = () => filters[filter.selectedIndex] ?? null;

export async function openHistory(answer = wanted()) {
  end();
  byId("history-list").hidden = false;
  const counts = (await refreshProgress()).sort(([a], [b]) => a.localeCompare(b));
  const names = counts.map(([name]) => name);
  const titles = ["all answers", "skipped rows", ...counts.map(([name, n]) => `${name} (${counted(n)})`)];
  filters = [null, "", ...names];
  filter.replaceChildren(...titles.map((title) => element("option", {}, title)));
  filter.selectedIndex = Math.max(filters.indexOf(answer), 0);
  byId("class-names").replaceChildren(...names.map((value) => element("option", { value })));
  await listFrom(0);
}

async function listFrom(start) {
  const answer = wanted();
  const { rows, n_rows } = await get("history", answer === null ? { start } : { start, answer });
  if (answer !== wanted()) return;
  list.replaceChildren(...[...list.children].slice(0, start), ...rows.map(item));
  byId("more-answers").hidden = list.children.length >= n_rows;
  byId("rename").hidden = !answer;
  const hint = filters.length > 2 && !answer ? " To rename or merge a class, show it alone." : "";
  byId("history-note").textContent = n_rows
    ? `${counted(n_rows)} in all, the newest first. Choose one to change it.${hint}`
    : "There are none yet. Answers from the Label screen appear here.";
}

function item(row) {
  const answer = element("bdi", { class: row.answer ? "answer" : "answer skipped" }, row.answer || "skipped");
  const button = element("button", { type: "button" }, ...inBrief(row), answer);
  button.addEventListener("click", reporting(() => change(row, button)));
  return element("li", {}, button);
}

// Afterwards the list is as it was left, with the new answer in its place.
async function change(row, button) {
  let isAnswered = false;
  const leave = async () => {
    const { example } = await get("example", { position: row.position });
    const changed = item({ ...row, answer: example.answer });
    end();
    byId("history-list").hidden = false;
    button.parentElement.replaceWith(changed);
    changed.firstChild.focus();
  };
  const next = async () => {
    if (isAnswered) return { example: null };
    isAnswered = true;
    return { ...(await get("example", { position: row.position })), note: "Change this answer" };
  };
  byId("history-list").hidden = true;
  await begin({ next, leave, shown: (example) => example || leave() }, "history");
}

async function rename() {
  const [old, name] = [wanted(), byId("new-name").value.trim()];
  const other = filters.find((each) => each && each !== old && each.toLowerCase() === name.toLowerCase());
  if (other && !confirm(`Merge “${old}” into “${other}”? This cannot be undone.`)) return;
  const { answer } = await send("POST", "rename", { old, new: name });
  byId("new-name").value = "";
  await openHistory(answer);
}

filter.addEventListener("change", reporting(() => listFrom(0)));
byId("rename").addEventListener("submit", reporting(rename));
byId("more-answers").addEventListener("click", reporting(async () => {
  const start = list.children.length;
  await listFrom(start);
  list.children[start]?.firstChild.focus();
}));
