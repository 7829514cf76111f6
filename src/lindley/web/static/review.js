// The Review screen: the audit's suspects, to confirm or correct.

import { begin } from "./card.js";
import { byId, counted } from "./dom.js";
import { areTags, namesIn } from "./labels.js";
import { get, Refusal } from "./server.js";
import { state } from "./state.js";

export async function openReview() {
  const { visit } = state;
  const [left, shown] = [[], new Set()];
  let found;

  // Each answer changes what the others look like, so the labels are judged again at the end.
  async function judge() {
    found = await get("suspects", {}, "Judging every label…");
    left.push(...found.suspects.filter(({ position }) => !shown.has(position)));
  }

  async function next() {
    if (!left.length && shown.size) await judge();
    const suspect = left.shift();
    if (!suspect) return { example: null };
    shown.add(suspect.position);
    const { example } = await get("example", { position: suspect.position });
    if (example.answer !== suspect.given || example.is_confirmed) return next(); // Another tab was quicker.
    return {
      example,
      notes: notesOn(suspect),
      note: `${counted(shown.size)} of ${counted(shown.size + left.length)} suspects, the likeliest first`,
    };
  }

  function done() {
    const n = found.suspects.length;
    if (n) say(`${counted(n)} suspect(s) that you skipped are still open. Open Review again to see them.`);
    else if (shown.size)
      say("That was the last suspect. Go on with Label, or take your results from Finish.");
    else
      say(`None of your ${counted(found.n_labels)} labels looks wrong. Come back when you have given more.`);
  }

  say("");
  try {
    await judge();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return say(error.message);
  }
  if (visit === state.visit) await begin({ next, done, skip: "pass", isReview: true }, "review");
}

function notesOn({ given, suggested }) {
  if (!areTags)
    return new Map().set(given, "keep").set(suggested, suggested === given ? "keep" : "suggested");
  const [has, needs] = [namesIn(given), namesIn(suggested)];
  return new Map([
    ...needs.filter((tag) => !has.includes(tag)).map((tag) => [tag, "missing?"]),
    ...has.filter((tag) => !needs.includes(tag)).map((tag) => [tag, "wrong?"]),
    ...has.filter((tag) => needs.includes(tag)).map((tag) => [tag, "now"]),
  ]);
}

function say(text) {
  Object.assign(byId("review-note"), { textContent: text, hidden: !text });
}
