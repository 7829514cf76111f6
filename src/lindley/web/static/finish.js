// The Finish screen: downloads, and the check of a random sample.

import { acting, reporting } from "./actions.js";
import { begin, end } from "./card.js";
import { byId, counted, element } from "./dom.js";
import { areNumbers } from "./labels.js";
import { download, get, send } from "./server.js";
import { remember, state, update, watch } from "./state.js";

const DISCARD =
  "Discard this check? Your answers stay as labels. Each sample has its own 5% chance of passing a poor model, " +
  "so drawing again until one passes weakens the guarantee.";

export async function openFinish(undone = null) {
  end();
  byId("finish-choices").hidden = false;
  if (areNumbers) return;
  const { visit } = state;
  const { check, example } = await get("check");
  update({ check });
  if (visit === state.visit && example && example.position === undone) await goOnChecking();
}

function render({ check }) {
  byId("start-check").hidden = check.is_drawn;
  byId("check").hidden = !check.is_drawn;
  if (!check.is_drawn) return;
  const toDo = `${counted(check.n_left)} of ${counted(check.n_checks)} rows are left to check, for at most ${check.limit} wrong.`;
  byId("check-finding").textContent = check.finding || toDo;
  byId("continue-check").hidden = !check.n_left;
  byId("certified").hidden = !!check.n_left;
  byId("shares").hidden = !check.shares.length;
  const row = ([name, ...figures]) =>
    element(
      "tr",
      {},
      element("th", { scope: "row", dir: "auto" }, name),
      ...figures.map((each) => element("td", {}, each)),
    );
  byId("shares")
    .querySelector("tbody")
    .replaceChildren(...check.shares.map(row));
}

async function goOnChecking() {
  const { version } = state.check;
  const next = async () => {
    const { check, example } = await get("check");
    if (check.version !== version)
      update({ problem: "The check was drawn or discarded meanwhile, in another tab." });
    if (check.version !== version || !example) return { example: null };
    return {
      example,
      note: `Random check ${counted(check.n_checks - check.n_left + 1)} of ${counted(check.n_checks)}`,
    };
  };
  const leave = async () => {
    await openFinish();
    byId("check").querySelector("button:not([hidden])").focus();
  };
  byId("finish-choices").hidden = true;
  await begin({ next, leave, done: leave, isCheck: true }, "finish");
}

// If the check is not the one that was shown, the refusal comes with the check as it is now.
async function onTheCheck(work) {
  try {
    return await work(state.check.version);
  } catch (error) {
    if (error.status === 409) update({ check: (await get("check")).check });
    throw error;
  }
}

async function startCheck() {
  const settings = { max_error: byId("max-error").valueAsNumber / 100, budget: byId("budget").valueAsNumber };
  const { check } = await onTheCheck((version) =>
    send("POST", "check", { ...settings, version }, "Predicting every row…"),
  );
  update({ check });
  if (!byId("finish-screen").hidden) await goOnChecking();
}

async function discardCheck() {
  if (!confirm(DISCARD)) return;
  const { check } = await onTheCheck((version) => send("DELETE", "check", { version }));
  update({ check });
  byId("max-error").focus();
}

for (const button of document.querySelectorAll("[data-file]")) {
  const { file } = button.dataset;
  const fetch = () =>
    button.id === "certified" ? onTheCheck((version) => download(file, { version })) : download(file);
  button.addEventListener(
    "click",
    reporting(async (event) => {
      if (button.ariaDisabled || event.detail > 1) return;
      button.ariaDisabled = "true"; // A disabled button would lose the focus.
      await fetch().finally(() => (button.ariaDisabled = null));
    }),
  );
}

if (!areNumbers) {
  watch(["check"], render);
  remember(byId("max-error"));
  remember(byId("budget"));
  byId("start-check").addEventListener("submit", acting(startCheck));
  byId("continue-check").addEventListener("click", acting(goOnChecking));
  byId("discard-check").addEventListener("click", acting(discardCheck));
}
