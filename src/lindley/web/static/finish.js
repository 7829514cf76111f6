// The Finish screen: downloads, and the check of a random sample.

import { begin, end } from "./card.js";
import { areNumbers, byId, counted } from "./dom.js";
import { download, get, reporting, send, working } from "./server.js";

const DISCARD =
  "Discard this check? Your answers stay as labels. Each sample has its own 5% chance of passing a poor model, " +
  "so drawing again until one passes weakens the guarantee.";

export async function openFinish() {
  end();
  byId("finish-choices").hidden = false;
  if (areNumbers) return;
  const { check } = await get("check");
  byId("start-check").hidden = !!check;
  byId("check").hidden = !check;
  if (!check) return;
  byId("check-finding").textContent = check.finding || `${counted(check.n_left)} of ${counted(check.n_checks)} rows are left to check.`;
  byId("continue-check").hidden = !check.n_left;
  byId("certified").hidden = !!check.n_left;
}

async function goOnChecking() {
  const next = async () => {
    const { check, example } = await get("check");
    const note = check && `Random check ${counted(check.n_checks - check.n_left + 1)} of ${counted(check.n_checks)}`;
    return { example, note };
  };
  const leave = async () => {
    await openFinish();
    byId("check").querySelector("button:not([hidden])").focus();
  };
  byId("finish-choices").hidden = true;
  await begin({ next, leave, history: [], shown: (example) => example || leave() }, "finish");
}

async function startCheck() {
  const settings = { max_error: byId("max-error").valueAsNumber / 100, budget: byId("budget").valueAsNumber };
  await working("Predicting every row…", send("POST", "check", settings));
  if (!byId("finish-screen").hidden) await goOnChecking();
}

async function discardCheck() {
  if (!confirm(DISCARD)) return;
  await send("DELETE", "check");
  await openFinish();
  byId("max-error").focus();
}

for (const button of document.querySelectorAll("[data-file]")) {
  button.addEventListener("click", reporting(async () => {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true"; // A disabled button would lose the focus.
    const { file } = button.dataset;
    await working(`Preparing ${file}…`, download(file)).finally(() => (button.ariaDisabled = null));
  }));
}
byId("start-check")?.addEventListener("submit", reporting(startCheck));
byId("continue-check")?.addEventListener("click", reporting(goOnChecking));
byId("discard-check")?.addEventListener("click", reporting(discardCheck));
