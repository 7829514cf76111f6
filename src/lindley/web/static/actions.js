// A person acts on what they have seen: one action at a time, and none until its result could be read.

import { Refusal } from "./server.js";
import { state, update, watch } from "./state.js";

// Longer than the gap in a double click, and shorter than anybody needs to read a row.
const READING_MILLISECONDS = 400;

export const isReady = () => !state.isBusy && performance.now() >= state.readableFrom;

export function allowReading() {
  update({ readableFrom: performance.now() + READING_MILLISECONDS });
  setTimeout(showReadiness, READING_MILLISECONDS + 5);
}

// An event handler that clears the last problem, and shows its own.
export const reporting = (work) => async (event) => {
  event?.preventDefault?.();
  update({ problem: "" });
  try {
    await work(event);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    update({ problem: error.message });
  }
};

// The same, for work that changes what is under the pointer.
export const acting = (work) => async (event) => {
  event?.preventDefault?.();
  if (!isReady()) return;
  update({ isBusy: true });
  try {
    await reporting(work)(event);
  } finally {
    allowReading();
    update({ isBusy: false });
  }
};

// A key that an input method is using is no shortcut. Safari reports its last one only as 229.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

function showReadiness() {
  document.querySelector("main").ariaBusy = String(!isReady() || state.pendingKey !== null);
}

watch(["isBusy", "readableFrom", "pendingKey"], showReadiness);
