// One person: their faces, and everything that can be done to them.

import { deleteFace, deletePerson, merge } from "../parts/changes.js";
import { button, linkButton } from "../parts/controls.js";
import { askName } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { icon } from "../parts/icons.js";
import { emptyState, heading } from "../parts/page.js";
import { faceThumbnail } from "../parts/thumbnail.js";
import { toast } from "../parts/toast.js";
import { address, replaceScreen } from "../route.js";
import { count } from "../words.js";

const showPerson = (label) => replaceScreen("person", { label });

export async function personScreen({ api, options }) {
  let person;
  try {
    person = await api.person(options.label);
  } catch (error) {
    if (error.code !== "person_not_found") throw error;
    return emptyState(
      "people",
      "Not enrolled",
      error.message,
      linkButton("All people", address("people")),
    );
  }
  const { label, faces, metadata } = person;
  const erase = async () => (await deletePerson(api, person)) && replaceScreen("people");
  const entries = Object.entries(metadata);
  const entry = ([name, value]) =>
    h(
      "li",
      {},
      h("span.muted", {}, name),
      typeof value === "string" ? value : JSON.stringify(value),
    );

  return h(
    "div",
    {},
    h("a.crumb", { href: address("people") }, icon("back"), "All people"),
    heading(
      h("bdi", {}, label),
      count(faces.length, "face"),
      linkButton("Add photos", address("enrol", { label }), { icon: "plus", kind: "primary" }),
      button("Rename", () => rename(api, label), { icon: "rename" }),
      button("Merge", () => mergeIntoAnother(api, label), { icon: "merge" }),
      button("Delete", erase, { icon: "trash" }),
    ),
    entries.length > 0 &&
      h("ul.pairs.card.metadata", { "aria-label": "Metadata" }, entries.map(entry)),
    h(
      "ul.tiles",
      {},
      faces.map((face, index) => tile(api, person, face, index + 1)),
    ),
  );
}

async function rename(api, label) {
  let taken = false;
  const name = await askName(api, {
    title: `Rename ${label}`,
    value: label,
    action: "Rename",
    submit: (name) =>
      api.changePerson(label, { label: name }).catch((error) => {
        taken = error.code === "label_exists";
        if (!taken) throw error;
      }),
  });
  if (name && (!taken || (await merge(api, label, name)))) showPerson(name);
}

async function mergeIntoAnother(api, label) {
  const other = await askName(api, {
    title: `Merge ${label}`,
    text: "Under which other name is the same person enrolled?",
    action: "Continue",
    async submit(name) {
      if (name === label) throw new Error("Give the other name.");
      await api.person(name);
    },
  });
  if (other && (await merge(api, label, other))) showPerson(other);
}

function tile(api, { label, faces }, face, position) {
  const isLast = faces.length === 1;
  const refresh = () => (isLast ? replaceScreen("people") : showPerson(label));
  const erase = async () => (await deleteFace(api, face, isLast)) && refresh();

  async function move() {
    const name = await askName(api, {
      title: "Whose face is this?",
      text: "A new name makes a new person.",
      action: "Move",
      submit: (name) => api.moveFace(face.face_id, name),
    });
    if (!name) return;
    toast(`Moved the face to ${name}.`);
    refresh();
  }

  return h(
    "li.tile",
    {},
    faceThumbnail(api, face.face_id),
    h(
      "footer",
      {},
      h("small.muted", {}, `Face ${position}`),
      button(`Move face ${position} to someone else`, move, {
        icon: "move",
        kind: "quiet",
        iconOnly: true,
      }),
      button(`Delete face ${position}`, erase, { icon: "trash", kind: "quiet", iconOnly: true }),
    ),
  );
}
