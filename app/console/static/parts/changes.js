// Changes that cannot be undone. Each asks first, and resolves to whether it was made.

import { count } from "../words.js";
import { dialog } from "./dialog.js";
import { h } from "./dom.js";
import { faceThumbnail } from "./thumbnail.js";
import { toast } from "./toast.js";

async function confirmed(question, done) {
  const made = await dialog(question);
  if (made) toast(done);
  return made;
}

export const deletePerson = (api, { label, faces }) =>
  confirmed(
    {
      title: `Delete ${label}?`,
      body: h("p", {}, `Their name and ${count(faces.length, "face")} will be erased for good.`),
      action: "Delete",
      kind: "danger",
      submit: () => api.deletePerson(label),
    },
    `Deleted ${label}.`,
  );

export const deleteFace = (api, { face_id, label }, isLast) =>
  confirmed(
    {
      title: "Delete this face?",
      body: h(
        "div.beside",
        {},
        faceThumbnail(api, face_id),
        h(
          "p",
          {},
          "It will be erased for good. ",
          isLast && `It is the last face of ${label}, who will no longer be recognised.`,
        ),
      ),
      action: "Delete",
      kind: "danger",
      submit: () => api.deleteFace(face_id),
    },
    "Deleted the face.",
  );

export const merge = (api, label, into) =>
  confirmed(
    {
      title: `Merge ${label} into ${into}?`,
      body: h(
        "p",
        {},
        `${into} is already enrolled, and will get all the faces of ${label}. The name ${label} will go.`,
      ),
      action: "Merge",
      submit: () => api.changePerson(label, { label: into, merge: true }),
    },
    `Merged ${label} into ${into}.`,
  );
