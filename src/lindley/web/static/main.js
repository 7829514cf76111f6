// Moving between the screens, the one undo, and the messages above them all.

import { acting, allowReading, isComposing, reporting } from "./actions.js";
import { end } from "./card.js";
import { byId } from "./dom.js";
import { openFinish } from "./finish.js";
import { openHistory } from "./history.js";
import { openLabel } from "./label.js";
import { keepRefreshing, refreshProgress } from "./progress.js";
import { openReview } from "./review.js";
import { refreshUndo, send } from "./server.js";
import { state, update, watch } from "./state.js";

// Each takes the position of a row whose answer was just undone, if there is one.
const SCREENS = { label: openLabel, history: openHistory, review: openReview, finish: openFinish };
const NAMES = Object.keys(SCREENS);

const currentScreen = () => NAMES.find((name) => location.hash === `#${name}`) ?? "label";

function openScreen(undone = null) {
  const current = currentScreen();
  end();
  update({ visit: state.visit + 1 });
  allowReading();
  for (const name of NAMES) {
    byId(`${name}-screen`).hidden = name !== current;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === current ? "page" : null;
  }
  byId(`${current}-title`).focus();
  return SCREENS[current](undone);
}

const undo = acting(async () => {
  if (!state.undo) return byId("saved").replaceChildren("Nothing to undo. History has every answer.");
  const { id, description, position } = state.undo;
  await send("POST", "undo", { action: id });
  byId("saved").replaceChildren(`Undone: the ${description}`);
  refreshProgress();
  await openScreen(position);
});

function shortcut(event) {
  const isTyping =
    event.target.matches("input, select") && (event.target.id !== "typed" || event.target.value);
  // Many keyboards make brackets with Alt or AltGr.
  if (isTyping || isComposing(event) || event.metaKey || (event.ctrlKey && !event.altKey)) return;
  const step = { "[": NAMES.length - 1, "]": 1 }[event.key];
  if (step) location.hash = NAMES[(NAMES.indexOf(currentScreen()) + step) % NAMES.length];
  else if (event.key === "/" && currentScreen() === "label") byId("keywords").select();
  else if (event.key !== "ArrowLeft" || event.altKey) return;
  else if (!event.repeat) undo();
  event.preventDefault();
}

watch(["undo"], ({ undo }) => {
  byId("undo").ariaDisabled = undo ? null : "true"; // A disabled button would lose the focus.
  byId("undo").title = undo ? `Undo the ${undo.description}` : "Nothing to undo";
});
watch(["problem", "isLost", "waits"], ({ problem, isLost, waits }) => {
  Object.assign(byId("problem"), { textContent: problem, hidden: !problem });
  byId("offline").hidden = !isLost;
  byId("working").hidden = isLost || !waits.length;
  byId("working").lastElementChild.textContent = [...new Set(waits.map(({ title }) => title))].join(" ");
});

const visit = reporting(() => {
  byId("saved").replaceChildren();
  return openScreen();
});

byId("undo").addEventListener("click", undo);
window.addEventListener("keydown", shortcut, { capture: true });
window.addEventListener("hashchange", visit);
visit();
refreshUndo();
keepRefreshing();
