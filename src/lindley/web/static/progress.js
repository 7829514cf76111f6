// The figures that are always in view. Asking for them also shows whether the server is there.

import { drawCurve } from "./curve.js";
import { byId, counted, element } from "./dom.js";
import { get, report } from "./server.js";

const POLL_MILLISECONDS = 1500;
const targetBox = byId("target");

let target = 0.9;
let nAsked = 0;
let lastShown = "";

// Resolves to the classes with their counts.
export async function refreshProgress() {
  const turn = ++nAsked;
  if (targetBox?.checkValidity()) target = targetBox.valueAsNumber / 100;
  const progress = await get("progress", { target }).catch(report);
  const state = JSON.stringify([progress, target]);
  if (progress && turn === nAsked && state !== lastShown) {
    lastShown = state;
    render(progress);
  }
  return progress?.counts ?? [];
}

export async function keepRefreshing() {
  await refreshProgress();
  setTimeout(keepRefreshing, POLL_MILLISECONDS);
}

function render(progress) {
  const figures = { ...progress, n_classes: progress.counts.length };
  for (const node of document.querySelectorAll("[data-shows]")) {
    const value = figures[node.dataset.shows];
    node.textContent = typeof value === "number" ? counted(value) : value;
  }
  byId("refitting").hidden = !progress.is_busy;
  if (!targetBox) return;
  drawCurve(byId("curve"), progress.curve, target);
  const items = progress.counts.map(([name, count]) => {
    const item = element("li", {}, element("bdi", { title: name }, name), element("span", {}, counted(count)));
    item.style.setProperty("--share", `${(100 * count) / (progress.counts[0][1] || 1)}%`);
    return item;
  });
  byId("counts").replaceChildren(...items);
}

targetBox?.addEventListener("input", refreshProgress);
