// The card that shows one example and takes its answer. Every screen puts it to a task of its own:
//
//   next()      resolves to { example, note, choices }, with no example once the task is done
//   done()      is called then
//   skip        "save" to record a skip, or "pass" to move on without an answer
//   leave()     is what Back and Escape do, if there is a way back
//   isReview    whether an answer marks the label as checked
//   isCheck     whether a class that does not exist yet counts against the model
//   canRemove   whether an answer can be taken away

import { acting, allowReading, isComposing } from "./actions.js";
import { listen, offer, setTyped } from "./chooser.js";
import { inFull } from "./content.js";
import { areNumbers, byId, element, quoted } from "./dom.js";
import { refreshProgress } from "./progress.js";
import { Refusal, send } from "./server.js";
import { state, update } from "./state.js";

const RANDOM = "Drawn at random, so the classes are in no order of likelihood";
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

const answer = acting(async ({ label, isKnown = false }) => {
  const { task, example } = state;
  if (!example || !isInView()) return bringIntoView();
  const question = `There is no class “${label}”. Make it? The model will then have failed this check.`;
  if (task.isCheck && label && !isKnown && !confirm(question)) return;
  const typed = state.pendingKey ? "" : box.value;
  setTyped(""); // At once, since the next label may be on its way.
  const { position, version } = example;
  try {
    const saved = await send("POST", "answer", {
      position,
      version,
      label,
      is_known: isKnown,
      is_review: !!task.isReview,
    });
    const outcome =
      label === null ? ["Removed"] : saved.answer ? ["Saved ", quoted(saved.answer)] : ["Skipped"];
    byId("saved").replaceChildren(...outcome);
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
  const { example, note = "", choices } = await coming;
  const content = example && (await inFull(example));
  if (state.task !== task) return;
  update({ example });
  card.hidden = !example;
  if (!example) return task.done();
  byId("card-name").textContent = example.name;
  byId("card-note").textContent = note || (example.is_random && !areNumbers ? RANDOM : "");
  byId("card-now").replaceChildren(...(example.answer ? ["Now ", quoted(example.answer)] : []));
  const guesses = Object.entries(example.guesses).map(([name, guess]) =>
    element("span", {}, element("bdi", {}, name), " guesses ", quoted(guess)),
  );
  byId("card-guesses").replaceChildren(...guesses);
  byId("remove").hidden = !(task.canRemove && example.is_removable);
  byId("content").replaceChildren(...content);
  byId("content").scrollTop = 0;
  offer(choices ?? example.choices);
  box.focus({ preventScroll: true });
  bringIntoView();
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

listen(answer);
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
    if (box.value) setTyped("");
    else leave();
  } else if (event.target !== box && /^\S$/u.test(event.key) && !event.defaultPrevented) {
    box.focus(); // The character is then typed there.
  }
});
