// Plots of values from 0 to 1.

import { score } from "../words.js";
import { h, svg } from "./dom.js";

const [WIDTH, HEIGHT] = [400, 220];
const [LEFT, RIGHT, TOP, BOTTOM] = [36, 388, 10, 180];
const MOST_DOTS = 40;

/** A labelled bar, with a tick at `threshold` if there is one. */
export function bar(name, value, { text = score(value), threshold, strong } = {}) {
  return h(
    "div.bar-row",
    { class: strong && "strong" },
    h("bdi", {}, name),
    h(
      "span.track",
      { style: { "--value": value } },
      threshold !== undefined &&
        h("span.tick", { style: { "--at": threshold }, title: `Threshold ${score(threshold)}` }),
    ),
    h("span.figure", {}, text),
  );
}

/** The values in order, numbered from 1 along an axis that counts `unit`s. */
export function linePlot(values, unit, description) {
  const last = values.length - 1;
  const x = (index) => LEFT + (RIGHT - LEFT) * (last ? index / last : 0.5);
  const y = (value) => BOTTOM - (BOTTOM - TOP) * value;
  const line = values.map((value, index) => `${x(index)},${y(value)}`).join(" ");
  const quarters = [0, 0.25, 0.5, 0.75, 1];
  const ticks = new Set(quarters.map((share) => Math.round(share * last)));
  const dot = (value, index) =>
    svg(
      "circle",
      { cx: x(index), cy: y(value), r: 3, class: last >= MOST_DOTS && "unseen" },
      svg("title", {}, `${unit} ${index + 1}: ${value.toFixed(3)}`),
    );

  return svg(
    "svg.plot",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": description },
    quarters.map((value) => [
      svg("line", { x1: LEFT, x2: RIGHT, y1: y(value), y2: y(value) }),
      svg("text.level", { x: LEFT - 6, y: y(value) + 4 }, value),
    ]),
    [...ticks].map((index) => svg("text", { x: x(index), y: BOTTOM + 16 }, index + 1)),
    svg("text", { x: x(last / 2), y: HEIGHT - 4 }, unit),
    svg("polygon", { points: `${x(0)},${BOTTOM} ${line} ${x(last)},${BOTTOM}` }),
    svg("polyline", { points: line }),
    values.map(dot),
  );
}
