// What is said of one identified face: on the picture, and on a card beside it.

import { REASONS, score } from "../words.js";
import { form, nameInput } from "./controls.js";
import { fill, h } from "./dom.js";
import { displayName, isId } from "./names.js";
import { bar } from "./plots.js";
import { cutout } from "./thumbnail.js";

const OTHER_REASON = { title: "Not named", text: "The server gave this face no name." };

const reasonOf = (face) => REASONS[face.reason] ?? OTHER_REASON;
const titleOf = (face) => (face.label ? displayName(face) : reasonOf(face).title);
const toneOf = (face) => (face.label ? "named" : "unnamed");

/**
 * Gives a function like `api.identify`, whose candidates also have a `name`. An answer has only the
 * match's metadata, so others who are enrolled under an ID are looked up, once each.
 */
export function identifyWithNames(api) {
  const names = new Map();

  async function nameOf(label, face) {
    if (label === face.label) return displayName(face);
    if (!isId(label)) return label;
    if (!names.has(label)) names.set(label, api.person(label).then(displayName));
    return names.get(label).catch(() => {
      names.delete(label);
      return label;
    });
  }

  return async (...request) => {
    const answer = await api.identify(...request);
    const lookups = answer.faces.flatMap((face) =>
      face.candidates.map(async (each) => (each.name = await nameOf(each.label, face))),
    );
    await Promise.all(lookups);
    return answer;
  };
}

export function markOf(face) {
  const notes = face.candidates.slice(0, 2).map((each) => [each.name, score(each.score)]);
  return { box: face.box, title: titleOf(face), tone: toneOf(face), notes };
}

/** `show` fills the card with a verdict. A `naming` form stays as it is, with what was typed. */
export function faceCard(picture, naming) {
  const header = h("header.beside");
  const bars = h("div.bars");
  const element = h("article.card.verdict", {}, header, bars, naming?.element);

  function show(face, threshold) {
    const why = face.label
      ? `Scores ${score(face.score)}; a match needs ${score(threshold)}.`
      : reasonOf(face).text;
    element.dataset.tone = toneOf(face);
    fill(
      header,
      cutout(picture, face.box),
      h("div", {}, h("h2", {}, h("bdi", {}, titleOf(face))), h("p.muted", {}, why)),
    );
    const candidate = ({ label, name, score }) =>
      bar(name, score, { threshold, strong: label === face.label });
    fill(bars, face.candidates.map(candidate));
    bars.hidden = !face.candidates.length;
    naming?.show(face);
    return element;
  }

  return { element, show };
}

/** One step to enrol an unknown face or to correct a wrong name. `name` takes the label. */
export function namingForm(api, name) {
  const { input, element, label } = nameInput(api);
  const submit = h("button.button");

  async function send() {
    await name(await label());
    input.value = "";
  }

  function show(face) {
    input.placeholder = input.ariaLabel = face.label ? "Wrong? Type the name" : "Who is this?";
    submit.textContent = face.label ? "Fix" : "Enrol";
    submit.classList.toggle("primary", !face.label);
  }

  return { element: form(send, h("div.joined", {}, element, submit)), show };
}
