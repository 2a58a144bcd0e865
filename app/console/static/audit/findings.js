// What the audit shows of each finding, and the ways to settle it.
//
// A finding is `{key, pictures, about, actions}`. An action resolves to its outcome,
// `{text, undo}`, or to something false if the user cancelled it.

import {
  deleteFace,
  goesWithFace,
  merge,
  moveFace,
  moveFaceByName,
  ownerOf,
} from "../parts/changes.js";
import { h } from "../parts/dom.js";
import { distinctName, nameOf } from "../parts/names.js";
import { personLink } from "../parts/page.js";
import { score } from "../words.js";

const FACES_TO_COMPARE = 3;

/** An answer of the server's audit, as findings under each of the screen's headings. */
export function findingsOf(api, audit) {
  const people = new Map(audit.people.map((person) => [person.label, person]));
  const doubtful = new Set(audit.mislabelled.map(({ face_id }) => face_id));
  const name = (label) => distinctName(people.get(label));
  const link = (label) => personLink(label, name(label));
  const thisFace = ({ face_id }) => ({ caption: "This face", faces: [face_id] });

  /** Some of a person's faces: never `except`, and those in doubt only if there are no others. */
  function facesOf(label, except) {
    const others = people
      .get(label)
      .faces.map(({ face_id }) => face_id)
      .filter((id) => id !== except);
    const sound = others.filter((id) => !doubtful.has(id));
    const faces = (sound.length ? sound : others).slice(0, FACES_TO_COMPARE);
    return { caption: name(label), faces };
  }

  async function moved(face, now) {
    if (!now) return null;
    const target = await nameOf(api, now.label);
    if (now.face_id !== face.face_id)
      return { text: `${target} already had this photo, so it only left ${name(face.label)}.` };
    // Only a person who went with this face may be created again by Undo.
    const create = goesWithFace(people.get(face.label));
    async function undo() {
      await ownerOf(api, now);
      await api.moveFace(face.face_id, face.label, { create });
    }
    return { text: `Moved the face to ${target}.`, undo };
  }

  function mislabelled(face) {
    const { face_id, label, resembles } = face;
    const confirm = reversible(`Kept as ${name(label)}.`, (right) =>
      api.confirmFace(label, face_id, right),
    );
    const move = async () => moved(face, await moveFace(api, face, people.get(resembles)));
    const moveByName = async () => moved(face, await moveFaceByName(api, face));
    const erase = async () => (await deleteFace(api, face)) && { text: "The face is erased." };
    const against = resembles && `, ${score(face.resembles_score)} against ${name(resembles)}`;
    return {
      key: [face_id, label],
      pictures: [thisFace(face), facesOf(label, face_id), resembles && facesOf(resembles)],
      about: () => [
        h(
          "p",
          {},
          ["Enrolled as ", link(label)],
          resembles
            ? [", but looks like ", link(resembles), "."]
            : ", but unlike their other faces.",
        ),
        h("small.muted", {}, `Scores ${score(face.score)} against their own`, against, "."),
      ],
      actions: [
        resembles && [`Move to ${name(resembles)}`, "move", move],
        ["This is right", "check", confirm],
        ["Someone else…", "rename", moveByName],
        ["Delete the face", "trash", erase],
      ],
    };
  }

  function duplicate({ label, other, score: likeness }) {
    const keep = (kept, gone) => [
      `Merge into ${name(kept)}`,
      "merge",
      async () => (await merge(api, gone, kept)) && { text: `They are now one, ${name(kept)}.` },
    ];
    const distinguish = reversible("Kept as two people.", (differ) =>
      api.distinguish(label, other, differ),
    );
    return {
      key: [label, other].sort(),
      pictures: [facesOf(label), facesOf(other)],
      about: () => [
        h("p", {}, link(label), " and ", link(other), " look alike."),
        h("small.muted", {}, `They score ${score(likeness)} against each other.`),
      ],
      actions: [
        keep(label, other),
        keep(other, label),
        ["These are different people", "check", distinguish],
      ],
    };
  }

  const confirmed = (face) => ({
    key: [face.face_id, face.label],
    pictures: [thisFace(face), facesOf(face.label, face.face_id)],
    about: () => h("p", {}, "This face is really ", link(face.label), "."),
    actions: [takeBack(() => api.confirmFace(face.label, face.face_id, false))],
  });

  const different = ({ label, other }) => ({
    key: [label, other],
    pictures: [facesOf(label), facesOf(other)],
    about: () => h("p", {}, link(label), " and ", link(other), " are different people."),
    actions: [takeBack(() => api.distinguish(label, other, false))],
  });

  return {
    mislabelled: audit.mislabelled.map(mislabelled),
    duplicates: audit.duplicates.map(duplicate),
    answered: [...audit.confirmed.map(confirmed), ...audit.different.map(different)],
  };
}

const reversible = (text, set) => async () => {
  await set(true);
  return { text, undo: () => set(false) };
};

const takeBack = (unset) => [
  "Take back",
  "turn",
  async () => {
    await unset();
    return { text: "Taken back. The audit may doubt this again." };
  },
];
