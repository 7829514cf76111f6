// Moving between the screens.

import { end } from "./card.js";
import { byId } from "./dom.js";
import { openFinish } from "./finish.js";
import { openHistory } from "./history.js";
import { openLabel } from "./label.js";
import { keepRefreshing } from "./progress.js";
import { openReview } from "./review.js";
import { reporting } from "./server.js";

const SCREENS = { label: openLabel, history: openHistory, review: openReview, finish: openFinish };
const NAMES = Object.keys(SCREENS);

const currentScreen = () => NAMES.find((name) => location.hash === `#${name}`) ?? "label";

const openScreen = reporting(() => {
  const current = currentScreen();
  end();
  for (const name of NAMES) {
    byId(`${name}-screen`).hidden = name !== current;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === current ? "page" : null;
  }
  byId(`${current}-title`).focus();
  return SCREENS[current]();
});

function shortcut(event) {
  const isTyping = event.target.matches("input") && (event.target.id !== "typed" || event.target.value);
  // Many keyboards make brackets with Alt or AltGr.
  if (isTyping || event.metaKey || (event.ctrlKey && !event.altKey)) return;
  const step = { "[": NAMES.length - 1, "]": 1 }[event.key];
  if (step) location.hash = NAMES[(NAMES.indexOf(currentScreen()) + step) % NAMES.length];
  else if (event.key === "/" && currentScreen() === "label") byId("keywords").select();
  else return;
  event.preventDefault();
}

window.addEventListener("keydown", shortcut, { capture: true });
window.addEventListener("hashchange", openScreen);
openScreen();
keepRefreshing();
