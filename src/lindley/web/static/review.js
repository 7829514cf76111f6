// The Review screen: the audit's suspects, to confirm or correct.

import { begin } from "./card.js";
import { byId, counted } from "./dom.js";
import { Refusal, get, working } from "./server.js";

const note = byId("review-note");

let nOpened = 0;

export async function openReview() {
  const turn = ++nOpened;
  say("");
  const found = await working("Judging every label…", get("suspects")).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    say(error.message);
  });
  if (!found || turn !== nOpened || byId("review-screen").hidden) return;
  const { suspects, n_labels } = found;
  const left = [...suspects];

  async function next() {
    const suspect = left.shift();
    if (!suspect) return { example: null };
    const { example } = await get("example", { position: suspect.position });
    if (example.answer !== suspect.given) return next(); // It was changed meanwhile.
    const leading = [{ label: suspect.given, note: "keep" }, { label: suspect.suggested, note: "suggested" }];
    const others = example.classes.filter((label) => label !== suspect.given && label !== suspect.suggested);
    const chance = Math.min(Math.round(100 * suspect.chance_wrong), 99);
    return {
      example,
      choices: [...leading, ...others.map((label) => ({ label }))],
      note: `${counted(suspects.length - left.length)} of ${counted(suspects.length)} · ${chance}% chance that the label is wrong`,
    };
  }

  const ending = suspects.length
    ? "That was the last suspect. Go on with Label, or take your results from Finish."
    : `None of your ${counted(n_labels)} labels looks wrong. Come back when you have given more.`;
  await begin({ next, skip: "pass", review: true, shown: (example) => example || say(ending) }, "review");
}

function say(text) {
  Object.assign(note, { textContent: text, hidden: !text });
}
