// Likely mistakes in the gallery, each with the buttons that put it right.

import { deleteFace, merge } from "../parts/changes.js";
import { button } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { emptyState, firstSteps, heading, longList, personLink } from "../parts/page.js";
import { faceThumbnail, thumbnail } from "../parts/thumbnail.js";
import { toast } from "../parts/toast.js";
import { replaceScreen } from "../route.js";
import { count, number, score } from "../words.js";

export async function auditScreen({ api }) {
  const { mislabelled, duplicates, model } = await api.audit();
  const top = heading(
    "Audit",
    "Faces under the wrong name, and people who are enrolled twice.",
    button("Check again", () => replaceScreen("audit"), { icon: "turn" }),
  );
  if (!model.people) return h("div", {}, top, firstSteps());

  const settled = new Set();
  const ending = h("div");
  const sections = [
    section("Probably the wrong name", mislabelled, mislabelledRow),
    section("Probably the same person", duplicates, duplicateRow),
  ];

  function section(title, findings, row) {
    const open = () => findings.filter((finding) => !settled.has(finding));
    const list = longList(open, (finding) => row(api, finding, (gone) => settle(finding, gone)));
    const tally = h("span.muted");
    const element = h("section.card", {}, h("header", {}, h("h2", {}, title), tally), list.element);
    return { element, open, list, tally };
  }

  /** Auditing a large gallery again is slow, so just drop what is said of a name that is `gone`. */
  function settle(finding, gone) {
    settled.add(finding);
    for (const other of gone ? [...mislabelled, ...duplicates] : []) {
      if ([other.label, other.other, other.resembles].includes(gone)) settled.add(other);
    }
    draw();
    if (document.activeElement === document.body)
      top.querySelector("button").focus({ preventScroll: true });
  }

  function draw() {
    for (const { element, open, list, tally } of sections) {
      list.draw();
      tally.textContent = number(open().length);
      element.hidden = !open().length;
    }
    const checked = `${count(model.faces, "face")} of ${count(model.people, "person")}`;
    fill(
      ending,
      sections.every(({ element }) => element.hidden) &&
        emptyState("audit", "Nothing to put right", `The audit looked at ${checked}.`),
    );
  }

  draw();
  return h(
    "div",
    {},
    top,
    h(
      "div.stack",
      {},
      sections.map(({ element }) => element),
      ending,
    ),
  );
}

const portrait = (api, label) =>
  thumbnail(async () => api.faceImage((await api.person(label)).faces[0].face_id));

const captioned = (picture, caption) =>
  h("figure", {}, picture, h("figcaption.muted", {}, h("bdi", {}, caption)));

function mislabelledRow(api, finding, settle) {
  const { face_id, label, resembles } = finding;
  const erase = async () => (await deleteFace(api, finding)) && settle();
  async function move() {
    await api.moveFace(face_id, resembles);
    toast(`Moved the face to ${resembles}.`);
    settle();
  }
  return h(
    "li.finding",
    {},
    captioned(faceThumbnail(api, face_id), "This face"),
    resembles && captioned(portrait(api, resembles), resembles),
    h(
      "div.about",
      {},
      h(
        "p",
        {},
        "Enrolled as ",
        personLink(label),
        resembles
          ? [", but looks like ", personLink(resembles), "."]
          : ", but unlike their other faces.",
      ),
      h(
        "small.muted",
        {},
        `Scores ${score(finding.score)} against their own`,
        resembles && `, ${score(finding.resembles_score)} against ${resembles}`,
        ".",
      ),
    ),
    h(
      "div.actions",
      {},
      resembles && button(`Move to ${resembles}`, move, { icon: "move" }),
      button("Delete the face", erase, { icon: "trash" }),
    ),
  );
}

function duplicateRow(api, finding, settle) {
  const { label, other } = finding;
  const keep = (kept, gone) =>
    button(`Merge into ${kept}`, async () => (await merge(api, gone, kept)) && settle(gone), {
      icon: "merge",
    });
  return h(
    "li.finding",
    {},
    [label, other].map((each) => captioned(portrait(api, each), each)),
    h(
      "div.about",
      {},
      h("p", {}, personLink(label), " and ", personLink(other), " look alike."),
      h("small.muted", {}, `They score ${score(finding.score)} against each other.`),
    ),
    h("div.actions", {}, keep(label, other), keep(other, label)),
  );
}
