// Gives the right name to one face of a photo, and takes the wrong name from its stored faces.

import { merge } from "../parts/changes.js";
import { button } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { displayName, distinctName } from "../parts/names.js";
import { faceThumbnail } from "../parts/thumbnail.js";
import { toast } from "../parts/toast.js";
import { count, explain } from "../words.js";

const EXISTING = { create: false };

/** `search` picks the face out of `file`. It is safe to repeat after a failure. */
export async function nameFace(api, file, search, label) {
  const [added] = (await api.enrol([{ file, label }], search)).enrolled;
  try {
    await removeOtherNames(api, added);
  } catch (error) {
    const why = explain(error);
    throw new Error(`The face is enrolled, but may still be under another name too. ${why}`);
  }
}

async function removeOtherNames(api, { label, stored_as, resembles, resembles_faces }) {
  const person = await api.person(label);
  const formerNames = [];
  for (const copy of stored_as) {
    formerNames.push(displayName(await api.person(copy.label)));
    await api.moveFace(copy.face_id, label, EXISTING);
  }
  toast(
    formerNames.length
      ? `Moved this face from ${formerNames.join(" and ")} to ${displayName(person)}.`
      : `Enrolled this face as ${displayName(person)}.`,
  );
  const alike = resembles_faces.filter((id) => !stored_as.some(({ face_id }) => face_id === id));
  if (alike.length) await offerToMove(api, alike, await api.person(resembles), person);
}

/** The faces with the `alike` ids would go on giving `person` the name of `other`. */
async function offerToMove(api, alike, other, person) {
  const [from, to] = [distinctName(other), distinctName(person)];
  const faces = other.faces
    .map(({ face_id }, index) => ({
      face_id,
      tick: h("input", {
        type: "checkbox",
        checked: alike.includes(face_id),
        "aria-label": `Face ${index + 1}`,
      }),
    }))
    .toSorted((a, b) => b.tick.checked - a.tick.checked);
  const leadIn = h(
    "p.lead-in",
    { tabindex: -1 },
    `These are the faces of ${from}. The ticked ones look like the face that you named, `,
    `and would go on giving ${to} the wrong name. Cancel if they are different people.`,
  );
  let merging = false;

  async function move() {
    const ticked = faces.filter(({ tick }) => tick.checked);
    if (!ticked.length) throw new Error("Tick the faces to move.");
    for (const { face_id } of ticked) await api.moveFace(face_id, person.label, EXISTING);
    toast(`Moved ${count(ticked.length, "face")} from ${from} to ${to}.`);
  }

  const answered = dialog({
    title: `Is ${to} also enrolled as ${from}?`,
    body: (accept) => [
      leadIn,
      h(
        "div.picks",
        {},
        faces.map(({ face_id, tick }) => h("label", {}, faceThumbnail(api, face_id), tick)),
      ),
      button("They are one person: merge", () => {
        merging = true;
        accept();
      }),
    ],
    action: "Move the ticked faces",
    submit: move,
  });
  leadIn.focus(); // on a checkbox, a second Enter after the name would move the faces
  await answered;
  if (merging) await merge(api, other.label, person.label);
}
