// The box and the list of choices below it: number keys, a search among the names, and new names.
// Choosing a class answers the card. Choosing a tag only ticks it, and Enter then answers.

import { isComposing, isReady } from "./actions.js";
import { byId, element } from "./dom.js";
import { areNumbers, areTags, labelOf, noun, quoted } from "./labels.js";
import { state, update, watch } from "./state.js";

const MOST_LISTED = 300;
// A digit gives a class only if nothing follows it for so long. It may begin a name, as in 401k.
const PAUSE_MILLISECONDS = 400;
const DIGITS = [..."123456789"];

const box = byId("typed");
const list = byId("options");

// Each choice is a `label`, perhaps with a `note` and a `description`. `names` are the row's own.
export function offer(choices, names) {
  const keys = keysFor(choices.map(({ label }) => label));
  const offered = choices.map((choice, place) => ({ ...choice, key: keys[place], isKnown: true }));
  update({ offered, ticked: offered.filter(({ label }) => areTags && names.includes(label)) });
  if (areNumbers) box.placeholder = "Type the number, then press Enter";
  else if (keys.some(Boolean)) box.placeholder = `Press a number, or type any ${noun}`;
  else box.placeholder = `Type the name of a ${noun}, then press Enter`;
  setTyped(box.value);
}

export function setTyped(text) {
  box.value = text;
  clearTimeout(state.pendingKey);
  const typed = text.trim();
  update({
    pendingKey: null,
    listed: typed ? matching(typed) : state.offered.slice(0, MOST_LISTED),
    active: typed ? 0 : -1,
  });
}

// `answer` is called with the choices that make up the row's label.
export function listen(answer) {
  const choose = (choice) => (areTags ? toggle(choice) : answer([choice]));

  function enter() {
    const choice = state.listed[state.active];
    if (!choice) return areTags && answer(state.ticked);
    // A digit and Enter may mean the key's class or a new one. The list then shows which is which.
    if (state.pendingKey && choice.label !== box.value) setTyped(box.value);
    // Whoever types a tag wants it, even if it is ticked already.
    else if (box.value && state.ticked.includes(choice)) setTyped("");
    else choose(choice);
  }

  box.addEventListener("input", (event) => {
    const isKey = event.inputType === "insertText" && !event.isComposing;
    const byKey = isKey && state.offered.find(({ key }) => key === box.value);
    if (byKey && areTags) {
      box.value = "";
      toggle(byKey);
    } else if (byKey && isReady()) {
      const pendingKey = setTimeout(() => choose(byKey), PAUSE_MILLISECONDS);
      update({ pendingKey, active: state.listed.indexOf(byKey) });
    } else setTyped(box.value);
  });
  box.addEventListener("keydown", (event) => {
    if (isComposing(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    const { listed, active, pendingKey } = state;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    // A key that is held must not label row after row.
    if (event.repeat && /^(Enter|\d)$/.test(event.key)) event.preventDefault();
    else if (step && listed.length) {
      event.preventDefault();
      if (pendingKey) setTyped(box.value);
      else update({ active: active + step < 0 ? listed.length - 1 : (active + step) % listed.length });
    } else if (event.key === "Enter") {
      event.preventDefault();
      enter();
    }
  });
  // The first half of a double click may have changed what is under the pointer.
  const onClick = (work) => (event) => {
    if (!areTags || event.detail < 2) work(event);
    box.focus({ preventScroll: true });
  };
  const chooseItem = ({ target }) =>
    target.closest("li") && choose(state.listed[target.closest("li").dataset.place]);
  list.addEventListener("click", onClick(chooseItem));
  byId("confirm")?.addEventListener("click", onClick(enter));
}

// A new tag joins the list without a key, so that the other keys keep their meaning.
function toggle(choice) {
  if (!isReady()) return;
  const { offered, ticked } = state;
  update({
    offered: offered.includes(choice) ? offered : [choice, ...offered],
    ticked: ticked.includes(choice) ? ticked.filter((each) => each !== choice) : [...ticked, choice],
    active: -1,
  });
  if (box.value) setTyped("");
}

// A key never stands for a name if it begins another.
function keysFor(labels) {
  const isFree = (key, label) => labels.every((other) => other === label || !other.startsWith(key));
  const hasNumbers = labels.some((label) => /^[-+]?\d+([.,]\d+)?$/.test(label));
  return labels.map((label, place) => {
    const key = hasNumbers ? /^\d$/.test(label) && label : DIGITS[place];
    return !areNumbers && key && isFree(key, label) ? key : "";
  });
}

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const bare = (text) => text.normalize("NFKC").replace(/\s+/g, "").toLowerCase();

// What was typed comes first, so a completion is saved only if it is chosen.
function matching(typed) {
  if (areNumbers) return [{ label: typed }];
  const words = folded(typed).split(/\s+/);
  const exact =
    state.offered.find(({ label }) => label === typed) ??
    state.offered.find(({ label }) => bare(label) === bare(typed));
  const others = state.offered.filter(
    (choice) =>
      choice !== exact &&
      (choice.key === typed || words.every((word) => folded(choice.label).includes(word))),
  );
  return [exact ?? { label: typed, note: `new ${noun}` }, ...others.slice(0, MOST_LISTED)];
}

function render({ listed }) {
  const items = listed.map(({ label, note, description, key }, place) =>
    element(
      "li",
      { id: `option-${place}`, role: "option", "data-place": place, title: description ?? "" },
      element("kbd", {}, (!box.value && key) || ""),
      element("bdi", {}, label),
      element("span", { class: "description", dir: "auto" }, description ?? ""),
      element("small", {}, note ?? ""),
    ),
  );
  list.replaceChildren(...items);
  list.scrollTop = 0;
  list.hidden = !items.length;
  box.ariaExpanded = String(!list.hidden);
}

function highlight({ active }) {
  for (const [place, item] of [...list.children].entries()) item.ariaSelected = String(place === active);
  if (active < 0) return box.removeAttribute("aria-activedescendant");
  box.setAttribute("aria-activedescendant", `option-${active}`);
  list.children[active].scrollIntoView({ block: "nearest" });
}

// The button always says what Enter would do.
function showTicks({ listed, ticked, active }) {
  for (const [place, item] of [...list.children].entries())
    item.ariaChecked = String(ticked.includes(listed[place]));
  const choice = listed[active];
  const verb = !choice ? "Save with " : !box.value && ticked.includes(choice) ? "Untick " : "Tick ";
  const names = (choice ? [choice] : ticked).map(({ label }) => label);
  byId("confirm").firstElementChild.replaceChildren(verb, quoted(labelOf(names)));
}

watch(["listed"], render);
watch(["active"], highlight);
if (areTags) watch(["listed", "ticked", "active"], showTicks);
