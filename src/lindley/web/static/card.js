// The card that shows one example and takes its answer. Every screen puts it to a task of its own:
//
//   next()      resolves to { example, note, notes }, with no example once the task is done;
//               `notes` maps the choices that are to come first to a word on each
//   done()      is called then
//   skip        "save" to record a skip, or "pass" to move on without an answer
//   leave()     is what Back and Escape do, if there is a way back
//   isReview    whether an answer marks the label as checked
//   isCheck     whether a name that does not exist yet counts against the model
//   canRemove   whether an answer can be taken away

import { acting, allowReading, isComposing } from "./actions.js";
import { listen, offer, setTyped } from "./chooser.js";
import { inFull } from "./content.js";
import { byId, element } from "./dom.js";
import { areNumbers, areTags, labelOf, NO_TAG, namesIn, noun, quoted } from "./labels.js";
import { refreshProgress } from "./progress.js";
import { Refusal, send } from "./server.js";
import { state, update } from "./state.js";

const RANDOM = "Drawn at random, so nothing is suggested";
const SUGGESTED = "Suggested tags first; tick those that apply";
const card = byId("card");
const box = byId("typed");

// `first` is what to show before the task's own rows, as after an undo.
export async function begin(task, screen, first = null) {
  end();
  update({ task });
  byId(`${screen}-screen`).querySelector(".slot").append(card);
  byId("skip").hidden = !task.skip;
  byId("leave").hidden = !task.leave;
  await show(task, first ?? task.next());
}

export function end() {
  update({ task: null, example: null });
  card.hidden = true;
  setTyped("");
}

// `label` is "" to skip the row, and null to remove its answer. `chosen` are the choices in it.
const answer = acting(async ({ label, chosen = [] }) => {
  const { task, example } = state;
  if (!example || !isInView()) return bringIntoView();
  const made = chosen.find(({ isKnown }) => !isKnown)?.label;
  const question = `There is no ${noun} “${made}”. Make it? The model will then have failed this check.`;
  if (task.isCheck && made && !confirm(question)) return;
  const typed = state.pendingKey ? "" : box.value;
  setTyped(""); // At once, since the next label may be on its way.
  const { position, version } = example;
  try {
    const saved = await send("POST", "answer", {
      position,
      version,
      label,
      known: chosen.filter(({ isKnown }) => isKnown).map(({ label }) => label),
      is_review: !!task.isReview,
    });
    if (!label) byId("saved").replaceChildren(label === null ? "Removed" : "Skipped");
    else byId("saved").replaceChildren(label === NO_TAG ? "Saved with " : "Saved ", quoted(saved.answer));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    byId("saved").replaceChildren("Not saved");
    if (error.status === 409) await show(task, task.next());
    else setTyped(typed);
    throw new Refusal({ error: `Not saved. ${error.message}` }, error.status);
  } finally {
    refreshProgress();
  }
  await show(task, task.next());
});

const passOver = acting(() => show(state.task, state.task.next()));
const skip = () => state.task?.skip && (state.task.skip === "save" ? answer({ label: "" }) : passOver());
const leave = acting(() => state.task?.leave?.());

async function show(task, coming) {
  if (state.task === task) update({ example: null });
  const { example, note = "", notes } = await coming;
  const content = example && (await inFull(example));
  if (state.task !== task) return;
  update({ example });
  card.hidden = !example;
  if (!example) return task.done();
  byId("card-name").textContent = example.name;
  byId("card-note").textContent = note || noteOn(example);
  byId("card-now").replaceChildren(...(example.answer ? ["Now ", quoted(example.answer)] : []));
  const guesses = Object.entries(example.guesses).map(([name, guess]) =>
    element("span", {}, element("bdi", {}, name), " guesses ", quoted(guess)),
  );
  byId("card-guesses").replaceChildren(...guesses);
  byId("remove").hidden = !(task.canRemove && example.is_removable);
  byId("content").replaceChildren(...content);
  byId("content").scrollTop = 0;
  const names = namesIn(example.answer);
  offer(withNotes(example.choices, notes ?? new Map(names.map((name) => [name, "now"]))), names);
  box.focus({ preventScroll: true });
  bringIntoView();
}

function withNotes(choices, notes) {
  const first = [...notes].map(([label, note]) => ({
    ...choices.find((each) => each.label === label),
    label,
    note,
  }));
  return [...first, ...choices.filter(({ label }) => !notes.has(label))];
}

function noteOn({ is_random, choices }) {
  if (areNumbers || !choices.length) return "";
  return is_random ? RANDOM : areTags ? SUGGESTED : "";
}

function isInView() {
  const { top } = byId("content").getBoundingClientRect();
  const covered = document.querySelector("header").getBoundingClientRect().bottom;
  return covered - 1 <= top && top < innerHeight - 2 * parseFloat(getComputedStyle(card).fontSize);
}

function bringIntoView() {
  if (!card.hidden && (!isInView() || card.getBoundingClientRect().bottom > innerHeight)) {
    const covered = document.querySelector("header").getBoundingClientRect().bottom;
    const excess = card.getBoundingClientRect().bottom + scrollY - innerHeight;
    scrollTo(0, Math.min(Math.max(excess, 0), card.getBoundingClientRect().top + scrollY - covered));
  }
  allowReading();
}

listen((chosen) => answer({ label: labelOf(chosen.map(({ label }) => label)), chosen }));
byId("skip").addEventListener("click", skip);
byId("remove").addEventListener("click", () => answer({ label: null }));
byId("leave").addEventListener("click", leave);

document.addEventListener("keydown", (event) => {
  const isElsewhere = event.target !== box && event.target.matches("input, select");
  if (card.hidden || isElsewhere || isComposing(event) || event.ctrlKey || event.metaKey || event.altKey)
    return;
  if (event.key === "ArrowRight" && !box.value) {
    if (!event.repeat) skip();
  } else if (event.key === "Escape") {
    if (box.value || state.active >= 0) setTyped("");
    else leave();
  } else if (event.target !== box && /^\S$/u.test(event.key) && !event.defaultPrevented) {
    box.focus(); // The character is then typed there.
  }
});
