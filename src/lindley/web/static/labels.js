// What differs between classes, numbers and tags. A label is one text: for tags, a JSON list.

import { element } from "./dom.js";

export const areNumbers = document.body.dataset.labels === "number";
export const areTags = document.body.dataset.labels === "tags";
export const noun = areTags ? "tag" : "class";
export const NO_TAG = "[]";

// The classes or tags in a label, and the label that has these. A skipped row has none.
export const namesIn = (label) => (!label ? [] : areTags ? JSON.parse(label) : [label]);
export const labelOf = (names) => (areTags ? JSON.stringify(names) : names[0]);

// Each name is isolated, so that right-to-left text does not reorder the words around it.
export function quoted(label) {
  const names = namesIn(label).flatMap((name) => [", ", "“", element("bdi", {}, name), "”"]);
  return element("span", {}, ...(names.length ? names.slice(1) : ["no tag"]));
}
