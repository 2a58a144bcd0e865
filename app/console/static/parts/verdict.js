// What is said of one identified face: on the picture, and on a card beside it.

import { REASONS, score } from "../words.js";
import { form, nameInput } from "./controls.js";
import { h } from "./dom.js";
import { bar } from "./plots.js";
import { cutout } from "./thumbnail.js";

const titleOf = (face) => face.label ?? REASONS[face.reason].title;
const toneOf = (face) => (face.label ? "named" : "unnamed");

export function markOf(face) {
  const notes = face.candidates.slice(0, 2).map((each) => [each.label, score(each.score)]);
  return { box: face.box, title: titleOf(face), tone: toneOf(face), notes };
}

export function faceCard(picture, face, threshold, extra) {
  const candidate = ({ label, score }) =>
    bar(label, score, { threshold, strong: label === face.label });
  return h(
    "article.card.verdict",
    { "data-tone": toneOf(face) },
    h(
      "header.beside",
      {},
      cutout(picture, face.box),
      h(
        "div",
        {},
        h("h2", {}, h("bdi", {}, titleOf(face))),
        h(
          "p.muted",
          {},
          face.label
            ? `Scores ${score(face.score)}; a match needs ${score(threshold)}.`
            : REASONS[face.reason].text,
        ),
      ),
    ),
    face.candidates.length > 0 && h("div.bars", {}, face.candidates.map(candidate)),
    extra,
  );
}

/** One step to enrol an unknown face or to correct a wrong name. `name` takes the label. */
export function namingForm(api, face, name) {
  const prompt = face.label ? "Wrong? Type the name" : "Who is this?";
  const { input, element } = nameInput(api, { placeholder: prompt, "aria-label": prompt });
  return form(
    () => name(input.value),
    h(
      "div.joined",
      {},
      element,
      h("button.button", { class: !face.label && "primary" }, face.label ? "Fix" : "Enrol"),
    ),
  );
}
