// Changes to people and faces. Each resolves to whether it was made. The screen may be out of date,
// so each looks the people up afresh before it says what would be lost.

import { ApiError } from "../api.js";
import { count } from "../words.js";
import { askName, dialog } from "./dialog.js";
import { h } from "./dom.js";
import { metadataChoice } from "./metadata.js";
import { distinctName } from "./names.js";
import { faceThumbnail } from "./thumbnail.js";
import { toast } from "./toast.js";

async function confirmed(question, done) {
  const made = await dialog(question);
  if (made) toast(done);
  return made;
}

/** The person whose face this is, unless it has left them since it was shown. */
export async function ownerOf(api, { face_id, label }) {
  const person = await api.person(label);
  if (person.faces.some((face) => face.face_id === face_id)) return person;
  const message = `That face is no longer under ${distinctName(person)}. Nothing was changed.`;
  throw new ApiError(409, { code: "face_moved", message });
}

/** A person who has no metadata leaves the gallery with their last face. */
export const goesWithFace = ({ faces, metadata }) =>
  faces.length === 1 && !Object.keys(metadata).length;

function lastFaceWarning(person) {
  if (person.faces.length > 1) return null;
  const fate = goesWithFace(person) ? "leave the gallery with it" : "no longer be recognised";
  return h("span.caution", {}, `It is the last face of ${distinctName(person)}, who will ${fate}.`);
}

const besideFace = (api, face, ...text) =>
  h("div.beside", {}, faceThumbnail(api, face.face_id), h("p", {}, text));

export async function deletePerson(api, { label }) {
  const person = await api.person(label);
  const [name, faces] = [distinctName(person), count(person.faces.length, "face")];
  return confirmed(
    {
      title: `Delete ${name}?`,
      body: h("p", {}, `Their name and ${faces} will be erased for good.`),
      action: "Delete",
      kind: "danger",
      submit: () => api.deletePerson(label),
    },
    `Deleted ${name}.`,
  );
}

export async function deleteFace(api, face) {
  const warning = lastFaceWarning(await ownerOf(api, face));
  return confirmed(
    {
      title: "Delete this face?",
      body: besideFace(api, face, "It will be erased for good. ", warning),
      action: "Delete",
      kind: "danger",
      submit: () => api.deleteFace(face.face_id),
    },
    "Deleted the face.",
  );
}

/** Give a face to an enrolled person. Resolves to the face as it now is, or to undefined. */
export async function moveFace(api, face, person) {
  let moved;
  const submit = async () =>
    (moved = await api.moveFace(face.face_id, person.label, { create: false }));
  const warning = lastFaceWarning(await ownerOf(api, face));
  if (!warning) return submit();
  const title = `Move this face to ${distinctName(person)}?`;
  await dialog({ title, body: besideFace(api, face, warning), action: "Move", submit });
  return moved;
}

/** Like `moveFace`, but it asks for the name, which may be a new one. */
export async function moveFaceByName(api, face) {
  let moved;
  await askName(api, {
    title: "Whose face is this?",
    text: ["A new name makes a new person. ", lastFaceWarning(await ownerOf(api, face))],
    action: "Move",
    async check(label) {
      if (label === face.label) throw new Error("The face already has that name.");
      await ownerOf(api, face);
    },
    submit: async (label) => (moved = await api.moveFace(face.face_id, label)),
  });
  return moved;
}

export async function merge(api, label, into) {
  const people = await Promise.all([label, into].map((each) => api.person(each)));
  const [gone, kept] = people.map(distinctName);
  const choice = metadataChoice(...people);
  const text = `${kept} is already enrolled, and will get all the faces of ${gone}.`;
  return confirmed(
    {
      title: `Merge ${gone} into ${kept}?`,
      body: [h("p", {}, `${text} The name ${label} will go.`), choice?.element],
      action: "Merge",
      // Without this, a person who has been deleted meanwhile would come back by a rename.
      check: () => api.person(into),
      submit: () => api.changePerson(label, { label: into, merge: true, metadata: choice?.read() }),
    },
    `Merged ${gone} into ${kept}.`,
  );
}
