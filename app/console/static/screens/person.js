// One person: their faces, and everything that can be done to them.

import { deleteFace, deletePerson, goesWithFace, merge, moveFaceByName } from "../parts/changes.js";
import { button, linkButton } from "../parts/controls.js";
import { askName } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { icon } from "../parts/icons.js";
import { editMetadata, metadataList } from "../parts/metadata.js";
import { displayName, distinctName, nameOf } from "../parts/names.js";
import { emptyState, heading } from "../parts/page.js";
import { faceThumbnail } from "../parts/thumbnail.js";
import { toast } from "../parts/toast.js";
import { address, currentRoute, replaceScreen } from "../route.js";
import { count, explain } from "../words.js";

export async function personScreen({ api, options, signal }) {
  let person;
  try {
    person = await api.person(options.label);
  } catch (error) {
    if (error.code !== "person_not_found") throw error;
    const everyone = linkButton("All people", address("people"));
    return emptyState("people", "Not enrolled", explain(error), everyone);
  }
  const { label, faces, metadata } = person;
  const name = displayName(person);

  /** Show a person after a change, or with no label everyone. The user may have left meanwhile. */
  function show(label) {
    if (!signal.aborted)
      return label ? replaceScreen("person", { label }) : replaceScreen("people");
    const { screen, options } = currentRoute();
    if (screen === "people") replaceScreen(screen, options);
  }

  const erase = async () => (await deletePerson(api, person)) && show();
  const edit = async () => (await editMetadata(api, label)) && show(label);
  const afterFaceLeft = () => show(goesWithFace(person) ? undefined : label);

  return h(
    "div",
    {},
    h("a.crumb", { href: address("people") }, icon("back"), "All people"),
    heading(
      h("bdi", {}, name),
      [name !== label && [h("bdi", {}, label), " · "], count(faces.length, "face")],
      linkButton("Add photos", address("enrol", { label }), { icon: "plus", kind: "primary" }),
      button("Rename", () => rename(api, person, show), { icon: "rename" }),
      button("Edit metadata", edit, { icon: "rename" }),
      button("Merge", () => mergeIntoAnother(api, person, show), { icon: "merge" }),
      button("Delete", erase, { icon: "trash" }),
    ),
    metadataList(metadata),
    h(
      "ul.tiles",
      {},
      faces.map((face, index) => tile(api, face, index + 1, afterFaceLeft)),
    ),
  );
}

async function rename(api, person, show) {
  const { label } = person;
  const name = displayName(person);
  let wanted, taken;
  const accepted = await askName(api, {
    title: `Rename ${distinctName(person)}`,
    text: name !== label && `This changes the ID. To change “${name}”, edit the metadata.`,
    value: label,
    action: "Rename",
    async submit(found, typed) {
      wanted = found === label ? typed : found;
      taken = false;
      await api.changePerson(label, { label: wanted }).catch((error) => {
        taken = error.code === "label_exists";
        if (!taken) throw error;
      });
    },
  });
  if (accepted && (!taken || (await merge(api, label, wanted)))) show(wanted);
}

async function mergeIntoAnother(api, person, show) {
  const other = await askName(api, {
    title: `Merge ${distinctName(person)}`,
    text: "Under which other name is the same person enrolled?",
    action: "Continue",
    async check(label) {
      if (label === person.label) throw new Error("Give the other name.");
      await api.person(label);
    },
  });
  if (other && (await merge(api, person.label, other))) show(other);
}

function tile(api, face, position, afterFaceLeft) {
  const erase = async () => (await deleteFace(api, face)) && afterFaceLeft();

  async function move() {
    const moved = await moveFaceByName(api, face);
    if (!moved) return;
    toast(`Moved the face to ${await nameOf(api, moved.label)}.`);
    afterFaceLeft();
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
