// All that the page remembers. The labels are not among it: they are the server's.

// These two last as long as the tab does, through a reload.
const TAB = "tab";
const FIELDS = "fields";

// `crypto.randomUUID` needs a secure context, which a forwarded port may not be.
export const newId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

if (!sessionStorage.getItem(TAB)) sessionStorage.setItem(TAB, newId());

export const state = {
  tab: sessionStorage.getItem(TAB),
  // Counts the screens that were opened, so that a slow reply for an earlier one is dropped.
  visit: 0,
  // What the card is used for, and the example on it.
  task: null,
  example: null,
  // The example's answers; those of them that are listed; and the one that Enter would give.
  offered: [],
  listed: [],
  active: -1,
  // For tags, those of the answers that are ticked.
  ticked: [],
  // The timer of a digit that may still become the start of a name.
  pendingKey: null,
  // An action is under way; and the time from which the person can have seen its result.
  isBusy: false,
  readableFrom: 0,
  // The server's latest word on these.
  progress: null,
  undo: null,
  check: null,
  // What is being waited for, in words.
  waits: [],
  problem: "",
  isLost: false,
};

const watchers = [];

export function update(changes) {
  Object.assign(state, changes);
  for (const [keys, render] of watchers) {
    if (keys.some((key) => key in changes)) render(state);
  }
}

export function watch(keys, render) {
  watchers.push([keys, render]);
}

export function remember(input) {
  const saved = () => JSON.parse(sessionStorage.getItem(FIELDS) ?? "{}");
  input.value = saved()[input.id] ?? input.value;
  input.addEventListener("input", () => {
    sessionStorage.setItem(FIELDS, JSON.stringify({ ...saved(), [input.id]: input.value }));
  });
}
