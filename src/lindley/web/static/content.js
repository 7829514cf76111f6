// An example's text, picture or cells.

import { element } from "./dom.js";

const LONG_TEXT = 400;
const LONG_CELL = 40;
const SMALL_PICTURE = 128;

// Resolves once a picture can be seen, so that nobody answers for the one before.
export async function inFull(example) {
  const parts = [];
  if (example.picture) {
    const image = pictureOf(example);
    await image.decode().catch(() => (image.alt = "This picture cannot be shown."));
    image.classList.toggle("small", image.naturalHeight < SMALL_PICTURE);
    parts.push(image);
  }
  if (example.text.length) {
    const text = element("p", { dir: "auto" }, ...marked(example.text));
    text.classList.toggle("long", text.textContent.length > LONG_TEXT);
    parts.push(text);
  }
  if (example.fields.length) parts.push(element("dl", {}, ...example.fields.map(field)));
  if (parts.length) return parts;
  return [element("div", { class: "aside" }, "The data hold only its vector. Look it up by the name above.")];
}

export function inBrief(example) {
  const cells = example.fields.map(([name, cell]) => `${name}: ${cell || "–"}`).join(" · ");
  const words = example.text.length ? marked(example.text) : [cells || example.name];
  const brief = element("span", { class: "brief", dir: "auto" }, ...words);
  return example.picture ? [pictureOf(example), brief] : [brief];
}

const pictureOf = (example) =>
  element("img", { src: `picture?position=${example.position}`, alt: `The picture of ${example.name}` });

const marked = (pieces) =>
  pieces.map(([text, role]) => (role ? element("mark", { class: role }, text) : text));

function field([name, cell]) {
  const value = element("dd", {}, cell ? element("bdi", {}, cell) : "–");
  return element("div", { class: cell.length > LONG_CELL ? "long" : "" }, element("dt", {}, name), value);
}
