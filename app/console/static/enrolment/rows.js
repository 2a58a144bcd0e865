// One photo of an enrolment that needs a look: what is the matter, and what can be done.

import { button } from "../parts/controls.js";
import { h } from "../parts/dom.js";
import { personLink } from "../parts/page.js";
import { faceThumbnail, photoThumbnail } from "../parts/thumbnail.js";
import { explain } from "../words.js";
import { chooseFace } from "./choose-face.js";
import { askWho } from "./labelling.js";
import { otherPerson, storedFace } from "./results.js";

const WHOLE_PICTURE = { detect: false };

export function rowContent(queue, photo) {
  const { file, path, label } = photo;
  const face = storedFace(photo);
  const [text, remedy] = face ? doubt(queue, photo) : failure(queue, photo);
  return [
    face ? faceThumbnail(queue.api, face.face_id) : photoThumbnail(queue.api, file),
    h(
      "div.about",
      {},
      h("strong", {}, path || file.name),
      h("bdi.muted", {}, queue.nameOf(label)),
      text,
    ),
    remedy && h("div.actions", {}, remedy),
  ];
}

export async function askWhichFace(queue, photo) {
  const named = { file: photo.file, label: queue.nameOf(photo.label) };
  const search = await chooseFace(queue.api, named, photo.outcome.boxes);
  if (search) queue.retry([photo], { search, alone: false });
}

function doubt(queue, photo) {
  const { state, movedFrom, stored_as, warning_code } = photo.outcome;
  const other = otherPerson(photo);
  const link = (label) => personLink(label, queue.nameOf(label));
  const caution = (...text) => h("p.caution", {}, text);
  const moveTo = (label, mayCreate = () => false) =>
    button(`Move to ${queue.nameOf(label)}`, () => queue.move(photo, label, mayCreate()));

  // The row keeps its place and its button, so that a second click cannot land on the next one.
  if (movedFrom) {
    const done = button("Moved", () => {}, { icon: "check", disabled: true });
    return [h("p", {}, "This face now belongs to ", link(photo.label), "."), done];
  }
  if (state === "elsewhere") {
    const text = h("p", {}, "This face is already enrolled as ", link(other), ".");
    return [text, moveTo(photo.label, () => !photo.personExists)];
  }
  if (other) {
    const finding = stored_as.length ? "This very face is also enrolled as " : "It looks like ";
    return [caution(finding, link(other), ". Check the name."), moveTo(other)];
  }
  if (warning_code === "unlike_person") {
    return [caution("It is unlike the other photos of ", link(photo.label), ". Check who it is.")];
  }
  return [caution(photo.outcome.warning)];
}

function failure(queue, photo) {
  const { outcome } = photo;
  const text = h(outcome.state === "rejected" ? "p.problem" : "p.muted", {}, explain(outcome));
  return [text, remedy(queue, photo)];
}

function remedy(queue, photo) {
  switch (photo.outcome.code) {
    case "no_face":
      if (photo.camera || photo.search.detect === false) return null;
      return button("It is already cropped", () =>
        queue.retry([photo], { search: WHOLE_PICTURE, alone: false }),
      );
    case "multiple_faces":
      return button("Choose the face", () => askWhichFace(queue, photo));
    case "bad_label":
    case "label_case":
    case "label_exists":
    case "shared_name":
      return button("Change the name", async () => {
        const label = await askWho(queue.api, "Change the name", photo.label);
        const theirs = queue.settled.filter(
          (each) => each.label === photo.label && !storedFace(each),
        );
        if (label) queue.retry(theirs, { label, typed: true, personExists: false });
      });
  }
}
