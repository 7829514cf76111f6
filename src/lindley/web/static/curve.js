// The learning curve so far and its forecast, on a logarithmic axis of labels.

import { counted, shape } from "./dom.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [36, 304, 8, 134];

// Each point of `curve.measured` and `curve.ahead` is [n, accuracy, low, high].
export function drawCurve(svg, curve, target) {
  if (!curve) return svg.replaceChildren();
  const points = [...curve.measured, ...curve.ahead];
  const [first, last] = [points[0][0], points.at(-1)[0]];
  const floor = Math.floor(4 * Math.min(target, 0.75, ...points.map((point) => point[2]))) / 4;
  const x = (n) => LEFT + ((RIGHT - LEFT) * Math.log(n / first)) / Math.log(last / first);
  const y = (share) => BOTTOM - ((BOTTOM - TOP) * (share - floor)) / (1 - floor);
  const path = (part, column) => part.map((point) => `${x(point[0])},${y(point[column])}`).join(" ");
  const level = (share, kind) =>
    shape("line", { class: kind, x1: LEFT, x2: RIGHT, y1: y(share), y2: y(share) });
  const text = (words, at, anchor) => shape("text", { x: at[0], y: at[1], "text-anchor": anchor }, words);

  const shares = [0, 0.25, 0.5, 0.75, 1].filter((share) => share >= floor);
  const sizes = [1, 2, 3, 4, 5, 6].flatMap((power) => [10 ** power, 3 * 10 ** power]);
  const [n, accuracy] = curve.ahead[0];
  svg.replaceChildren(
    ...shares.flatMap((share) => [
      level(share, "grid"),
      text(`${100 * share}%`, [LEFT - 5, y(share) + 4], "end"),
    ]),
    ...sizes
      .filter((size) => first <= size && size <= last)
      .map((size) => text(counted(size), [x(size), BOTTOM + 15], "middle")),
    text("Labels (dashed: forecast for the rows left)", [(LEFT + RIGHT) / 2, BOTTOM + 31], "middle"),
    shape("polygon", { class: "band", points: `${path(points, 2)} ${path([...points].reverse(), 3)}` }),
    level(target, "target"),
    shape("polyline", { class: "measured", points: path(curve.measured, 1) }),
    shape("polyline", { class: "ahead", points: path(curve.ahead, 1) }),
    shape("circle", { class: "now", cx: x(n), cy: y(accuracy), r: 3.5 }),
  );
}
