// The card that shows one example and takes its answer. Every screen puts it to a task of its own:
//
//   next()          resolves to { example, note, choices }, with no example once the task is done
//   shown(example)  is told of each of those
//   skip            "save" to record a skip, or "pass" to move on without an answer
//   history         an array, if answers can be undone
//   leave()         is what Back and Escape do, if there is a way back
//   review          whether an answer marks the label as checked

import { offer, onChoice, press, setTyped } from "./chooser.js";
import { inFull } from "./content.js";
import { byId, quoted } from "./dom.js";
import { refreshProgress } from "./progress.js";
import { Refusal, get, reporting, send } from "./server.js";

const card = byId("card");
const box = byId("typed");

let task = null;
let example = null;
let isWaiting = false;

export async function begin(newTask, screen) {
  end();
  task = newTask;
  byId(`${screen}-screen`).querySelector(".slot").append(card);
  byId("skip").hidden = !task.skip;
  byId("undo").hidden = !task.history;
  byId("leave").hidden = !task.leave;
  byId("saved").replaceChildren();
  await show(task, task.next());
}

export function end() {
  task = example = null;
  card.hidden = true;
  setTyped("");
}

export const undo = oneAtATime(async () => {
  const [current, last] = [task, task.history?.at(-1)];
  if (!last) return byId("saved").replaceChildren("Nothing to undo. History has every answer.");
  await send("POST", "answer", last).catch((error) => {
    if (error.status === 409) current.history.pop();
    throw error;
  });
  current.history.pop();
  byId("saved").replaceChildren("Undone");
  refreshProgress();
  await show(current, get("example", { position: last.position }));
});

const answer = oneAtATime(async (label) => {
  if (!example) return;
  const [current, { position, answer: was }, typed] = [task, example, box.value];
  setTyped(""); // at once, since the next label may be on its way
  try {
    const saved = await send("POST", "answer", { position, label, was, review: !!current.review });
    current.history?.push({ position, label: was, was: saved.answer });
    byId("saved").replaceChildren(...(saved.answer ? ["Saved ", quoted(saved.answer)] : ["Skipped"]));
  } catch (error) {
    byId("saved").replaceChildren("Not saved");
    if (error.status === 409) await show(current, current.next());
    else setTyped(typed);
    throw error instanceof Refusal ? new Refusal(`Not saved. ${error.message}`) : error;
  }
  example = null;
  await show(current, current.next());
  refreshProgress();
});

const passOver = oneAtATime(() => show(task, task.next()));
const skip = () => task?.skip && (task.skip === "save" ? answer("") : passOver());

// An answer counts only for an example that the person has seen.
function oneAtATime(action) {
  return async (...given) => {
    if (isWaiting || !task) return;
    isWaiting = true;
    card.ariaBusy = "true";
    await reporting(() => action(...given))().finally(() => (isWaiting = false));
    card.ariaBusy = "false";
  };
}

async function show(current, coming) {
  const { example: shown, note = "", choices } = await coming;
  const content = shown && (await inFull(shown));
  if (task !== current) return;
  example = shown;
  card.hidden = !shown;
  current.shown?.(shown);
  if (!shown) return;
  byId("card-name").textContent = shown.name;
  byId("card-note").textContent = note;
  byId("content").replaceChildren(...content);
  byId("content").scrollTop = 0;
  offer(choices ?? shown.classes.map((label) => ({ label, note: label === shown.answer ? "now" : "" })));
  box.focus({ preventScroll: true });
}

onChoice(answer);
byId("skip").addEventListener("click", skip);
byId("undo").addEventListener("click", undo);
byId("leave").addEventListener("click", reporting(() => task.leave()));

document.addEventListener("keydown", (event) => {
  const isElsewhere = event.target !== box && event.target.matches("input, select");
  if (!task || isElsewhere || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  const command = !box.value && { ArrowLeft: undo, ArrowRight: skip }[event.key];
  if (command) {
    if (!event.repeat) command();
  } else if (event.key === "Escape") {
    if (box.value) setTyped("");
    else reporting(() => task.leave?.())();
  } else if (event.target !== box && /^\S$/u.test(event.key) && !event.defaultPrevented) {
    box.focus(); // so a letter is typed there
    press(event);
  }
});
