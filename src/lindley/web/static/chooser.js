// The box and the list of answers below it: number keys, search among the classes, and new ones.

import { areNumbers, byId, element } from "./dom.js";

const MOST_LISTED = 300;
const box = byId("typed");
const list = byId("options");

let offered = [];
let listed = [];
let active = -1;
let choose = null;

// Each choice is a `label`, perhaps with a `note`.
export function offer(choices) {
  offered = choices.map((choice, place) => ({ ...choice, key: keyFor(choices, place) }));
  if (areNumbers) box.placeholder = "Type the number, then press Enter";
  else if (choices.length) box.placeholder = "Press a number, or type a class (old or new)";
  else box.placeholder = "Type the name of its class, then press Enter";
  render();
}

export function setTyped(text) {
  box.value = text;
  render();
}

export function onChoice(action) {
  choose = action;
}

export function press(event) {
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const byKey = !box.value && offered.find(({ key }) => key === event.key);
  const choice = event.key === "Enter" ? listed[active] : byKey;
  if (step && listed.length) highlight(active + step < 0 ? listed.length - 1 : (active + step) % listed.length);
  else if (!choice) return;
  else if (!event.repeat) choose(choice.label); // A key that is held must not label row after row.
  event.preventDefault();
}

box.addEventListener("keydown", press);
box.addEventListener("input", render);
list.addEventListener("click", (event) => {
  const item = event.target.closest("li");
  if (item) choose(listed[item.dataset.place].label);
  box.focus();
});

// Where the classes are themselves numbers, a key must not stand for another one.
function keyFor(choices, place) {
  if (areNumbers) return "";
  if (choices.every(({ label }) => /^\d$/.test(label))) return choices[place].label;
  if (choices.every(({ label }) => /^[-+]?\d+([.,]\d+)?$/.test(label))) return "";
  return place < 9 ? String(place + 1) : "";
}

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function matching(typed) {
  if (areNumbers) return [{ label: typed }];
  const words = folded(typed).split(/\s+/);
  const isExact = ({ label }) => label.toLowerCase() === typed.toLowerCase();
  const found = offered.filter(({ label }) => words.every((word) => folded(label).includes(word)));
  const ranked = found.sort((a, b) => isExact(b) - isExact(a)).slice(0, MOST_LISTED);
  if (found.some(isExact)) return ranked;
  // A 1 is not the start of a 10: a typed number means itself.
  const fresh = { label: typed, note: "new class" };
  return /^\d+$/.test(typed) ? [fresh, ...ranked] : [...ranked, fresh];
}

function render() {
  const typed = box.value.trim();
  listed = typed ? matching(typed) : offered.slice(0, MOST_LISTED);
  const items = listed.map(({ label, note, key }, place) =>
    element(
      "li",
      { id: `option-${place}`, role: "option", "data-place": place },
      element("kbd", {}, (!box.value && key) || ""),
      element("bdi", {}, label),
      element("small", {}, note ?? ""),
    ),
  );
  list.replaceChildren(...items);
  list.scrollTop = 0;
  list.hidden = !items.length;
  box.ariaExpanded = String(!list.hidden);
  highlight(typed ? 0 : -1);
}

function highlight(place) {
  active = place;
  [...list.children].forEach((item, at) => (item.ariaSelected = String(at === place)));
  if (place < 0) return box.removeAttribute("aria-activedescendant");
  box.setAttribute("aria-activedescendant", `option-${place}`);
  list.children[place].scrollIntoView({ block: "nearest" });
}
