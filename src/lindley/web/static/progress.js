// The figures that are always in view. Asking for them also shows whether the server is there.

import { drawCurve } from "./curve.js";
import { byId, counted, element } from "./dom.js";
import { areNumbers } from "./labels.js";
import { get, Refusal } from "./server.js";
import { remember, state, update, watch } from "./state.js";

const POLL_MILLISECONDS = 1500;
const DEFAULT_TARGET = 0.9;
const targetBox = byId("target");

export async function refreshProgress() {
  const target = targetBox?.checkValidity()
    ? targetBox.valueAsNumber / 100
    : (state.progress?.target ?? DEFAULT_TARGET);
  const asked = performance.now();
  try {
    const progress = await get("progress", { target });
    // Replies may overtake each other.
    if (asked >= (state.progress?.asked ?? 0)) update({ progress: { ...progress, target, asked } });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    update({ problem: error.message });
  }
}

export async function keepRefreshing() {
  await refreshProgress();
  setTimeout(keepRefreshing, POLL_MILLISECONDS);
}

function render({ progress }) {
  const figures = { ...progress, n_classes: progress.counts.length };
  for (const node of document.querySelectorAll("[data-shows]")) {
    const value = figures[node.dataset.shows];
    const text = typeof value === "number" ? counted(value) : value;
    if (node.textContent !== text) node.textContent = text; // Or a selection in it would be lost.
  }
  byId("refitting").hidden = !progress.is_busy;
  if (areNumbers) return;
  byId("to-review").hidden = !progress.points_to_review;
  drawCurve(byId("curve"), progress.curve, progress.target);
  const items = progress.counts.map(([name, count]) => {
    const item = element(
      "li",
      {},
      element("bdi", { title: name }, name),
      element("span", {}, counted(count)),
    );
    item.style.setProperty("--share", `${(100 * count) / (progress.counts[0][1] || 1)}%`);
    return item;
  });
  byId("counts").replaceChildren(...items);
}

watch(["progress"], render);
if (targetBox) {
  remember(targetBox);
  targetBox.addEventListener("input", refreshProgress);
}
