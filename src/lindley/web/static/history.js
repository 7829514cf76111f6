// The History screen: changing or removing an answer, and renaming or merging a class or a tag.

import { acting, reporting } from "./actions.js";
import { begin, end } from "./card.js";
import { inBrief } from "./content.js";
import { byId, counted, element } from "./dom.js";
import { areTags, NO_TAG, namesIn, noun } from "./labels.js";
import { refreshProgress } from "./progress.js";
import { get, Refusal, send } from "./server.js";
import { state, watch } from "./state.js";

const filter = byId("history-filter");
const list = byId("answers");

// The class or tag that the filter shows: null for all rows, and "" for the skipped ones.
const wanted = () => JSON.parse(filter.value || "null");

export async function openHistory() {
  end();
  byId("history-list").hidden = false;
  await refreshProgress();
  await listUpTo(0);
}

function showFilter({ progress }) {
  const counts = progress.counts.toSorted(([a], [b]) => a.localeCompare(b));
  const titles = [
    [null, "all answers"],
    ["", "skipped rows"],
    ...(areTags ? [[NO_TAG, "rows with no tag"]] : []),
    ...counts.map(([name, n]) => [name, `${name} (${counted(n)})`]),
  ];
  const options = titles.map(([answer, title]) =>
    element("option", { value: JSON.stringify(answer) }, title),
  );
  // Replacing the options would close the menu under the person's hand.
  if (options.length === filter.length && options.every((option, place) => option.isEqualNode(filter[place])))
    return;
  const chosen = filter.value;
  filter.replaceChildren(...options);
  filter.selectedIndex = Math.max(
    options.findIndex(({ value }) => value === chosen),
    0,
  );
  byId("class-names").replaceChildren(...counts.map(([value]) => element("option", { value })));
}

// The list is read anew, a page at a time, until it has more than `n` rows or all of them.
async function listUpTo(n) {
  const [answer, rows] = [wanted(), []];
  let page;
  do {
    page = await get("history", { start: rows.length, ...(answer === null ? {} : { answer }) });
    rows.push(...page.rows);
  } while (page.rows.length && rows.length <= n && rows.length < page.n_rows);
  if (answer !== wanted()) return;
  list.replaceChildren(...rows.map(item));
  list.dataset.total = page.n_rows;
  byId("more-answers").hidden = rows.length >= page.n_rows;
  byId("rename").hidden = !state.progress.counts.some(([name]) => name === answer);
  const hint = state.progress.counts.length && !answer ? ` To rename or merge a ${noun}, show it alone.` : "";
  byId("history-note").textContent = page.n_rows
    ? `${counted(page.n_rows)} in all, the newest first. Choose one to change it.${hint}`
    : "There are none yet. Answers from the Label screen appear here.";
}

function item(row, place) {
  const names = namesIn(row.answer).map((name) => element("bdi", {}, name));
  const answer = element(
    "span",
    { class: "answer" },
    ...(names.length ? names : [row.answer ? "no tag" : "skipped"]),
  );
  const button = element("button", { type: "button" }, ...inBrief(row), answer);
  button.addEventListener(
    "click",
    acting(() => change(row.position, place)),
  );
  return element("li", {}, button);
}

// Afterwards the list is read again, and shown at the same place.
async function change(position, place) {
  const leave = async () => {
    end();
    await refreshProgress();
    await listUpTo(list.children.length - 1);
    byId("history-list").hidden = false;
    (list.children[place] ?? list.lastChild)?.firstChild.focus();
  };
  const shown = { ...(await get("example", { position })), note: "Change this answer" };
  if (byId("history-screen").hidden) return;
  byId("history-list").hidden = true;
  await begin({ next: () => ({ example: null }), done: leave, leave, canRemove: true }, "history", shown);
}

async function rename(merges = false) {
  const content = {
    old: wanted(),
    new: byId("new-name").value.trim(),
    n_rows: Number(list.dataset.total),
    merges,
  };
  try {
    const { answer } = await send("POST", "rename", content);
    byId("new-name").value = "";
    byId("saved").replaceChildren("Renamed");
    await refreshProgress();
    filter.value = JSON.stringify(answer);
  } catch (error) {
    if (!(error instanceof Refusal && error.question)) throw error;
    if (confirm(error.message)) await rename(true);
  } finally {
    if (!state.task) await openHistory();
  }
}

watch(["progress"], showFilter);
filter.addEventListener(
  "change",
  reporting(() => listUpTo(0)),
);
byId("rename").addEventListener(
  "submit",
  acting(() => rename()),
);
byId("more-answers").addEventListener(
  "click",
  acting(async () => {
    const start = list.children.length;
    await listUpTo(start);
    list.children[start]?.firstChild.focus();
  }),
);
