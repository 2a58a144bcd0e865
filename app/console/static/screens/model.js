// Whether the gallery is healthy, and what its model has learned.

import { h } from "../parts/dom.js";
import { healthReport } from "../parts/health.js";
import { firstSteps, heading } from "../parts/page.js";
import { bar, linePlot } from "../parts/plots.js";
import { count, number, percent, score } from "../words.js";

export async function modelScreen({ api }) {
  const model = await api.model();
  const top = heading(
    "Model",
    `The ${model.engine} engine, retrained on every change to this gallery.`,
  );
  if (!model.faces) return h("div", {}, top, firstSteps());

  const missRate = model.estimated_miss_rate;
  return h(
    "div",
    {},
    top,
    h(
      "div.stack",
      {},
      await healthReport(api, model),
      h(
        "dl.figures",
        {},
        figure("People", number(model.people), `with ${count(model.faces, "face")}`),
        figure("Threshold", score(model.threshold), "the score that a match needs"),
        figure(
          "Strangers named",
          percent(model.estimated_false_match_rate),
          `estimated; the limit is ${percent(model.false_match_rate)}`,
        ),
        missRate === null
          ? figure("Known faces missed", "–", "needs two people, one with two photos")
          : figure("Known faces missed", percent(missRate), "estimated from the enrolled photos"),
      ),
      panel(
        "Weight of each view",
        "A view is one way of describing a face. It counts for as much as it helps to tell your people apart.",
        h(
          "div.bars",
          {},
          model.views.map(({ name, weight }) =>
            bar(name, weight, { text: percent(weight), strong: true }),
          ),
        ),
      ),
      h("div.columns", {}, model.views.map(correlations)),
    ),
  );
}

const figure = (name, value, note) =>
  h(
    "div.card",
    {},
    h("dt", {}, name),
    h("dd", {}, h("strong", {}, value), h("small.muted", {}, note)),
  );

const panel = (title, text, plot) =>
  h("section.card", {}, h("div", {}, h("h2", {}, title), h("p.muted", {}, text)), plot);

function correlations({ name, correlations: values }) {
  const title = `Canonical correlations: ${name}`;
  if (!values.some(Boolean))
    return panel(title, "There is nothing to learn until two people are enrolled.");
  const description = `${title}, from ${score(values[0])} down to ${score(values.at(-1))}`;
  return panel(
    title,
    "How closely each learned direction follows who a face is. Nearer to 1 separates people better.",
    linePlot(values, "Direction", description),
  );
}
