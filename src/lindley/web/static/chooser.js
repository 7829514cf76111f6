// The box and the list of answers below it: number keys, search among the classes, and new ones.

import { isComposing, isReady } from "./actions.js";
import { areNumbers, byId, element } from "./dom.js";
import { state, update, watch } from "./state.js";

const MOST_LISTED = 300;
// A digit is a shortcut only if nothing follows it for so long. It may begin a name, as in 401k.
const PAUSE_MILLISECONDS = 400;
const DIGITS = [..."123456789"];

const box = byId("typed");
const list = byId("options");

// Each choice is a `label`, perhaps with a `note` and a `description`.
export function offer(choices) {
  const keys = keysFor(choices.map(({ label }) => label));
  update({ offered: choices.map((choice, place) => ({ ...choice, key: keys[place], isKnown: true })) });
  if (areNumbers) box.placeholder = "Type the number, then press Enter";
  else if (keys.some(Boolean)) box.placeholder = "Press a number, or type a class (old or new)";
  else box.placeholder = "Type the name of its class, then press Enter";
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

// `choose` is called with a choice.
export function listen(choose) {
  box.addEventListener("input", (event) => {
    const byKey = !event.isComposing && state.offered.find(({ key }) => key === box.value);
    if (!byKey || event.inputType !== "insertText" || !isReady()) return setTyped(box.value);
    const pendingKey = setTimeout(() => choose(byKey), PAUSE_MILLISECONDS);
    update({ pendingKey, active: state.listed.indexOf(byKey) });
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
    } else if (event.key === "Enter" && listed[active]) {
      event.preventDefault();
      // A digit and Enter may mean the key's class or a new one. The list then shows which is which.
      if (pendingKey && listed[active].label !== box.value) setTyped(box.value);
      else choose(listed[active]);
    }
  });
  list.addEventListener("click", (event) => {
    const item = event.target.closest("li");
    if (item) choose(state.listed[item.dataset.place]);
    box.focus({ preventScroll: true });
  });
}

// A key never stands for a class if it begins the name of another.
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
  return [exact ?? { label: typed, note: "new class" }, ...others.slice(0, MOST_LISTED)];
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

watch(["listed"], render);
watch(["active"], highlight);
