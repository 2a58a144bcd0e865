// Adding faces from photos, folders or the camera.

import { openQueue } from "../enrolment/background.js";
import { labelled } from "../enrolment/labelling.js";
import { report } from "../enrolment/report.js";
import { askWhichFace } from "../enrolment/rows.js";
import { openCamera } from "../parts/camera.js";
import { button, checkbox, field, nameInput } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { acceptFiles, dropzone, pickButton } from "../parts/files.js";
import { heading } from "../parts/page.js";
import { stage } from "../parts/stage.js";
import { latestOnly } from "../parts/tasks.js";
import { toast } from "../parts/toast.js";
import { explain } from "../words.js";

export async function enrolScreen({ api, options, signal }) {
  const [queue, value] = await Promise.all([
    openQueue(api, signal),
    ifEnrolled(api, options.label),
  ]);
  const name = nameInput(api, { value, placeholder: "Who are you adding?" });
  const cropped = checkbox("Each photo is already cropped to one face");
  const source = h("div.source");
  const progress = report(queue, signal);
  const nextSource = latestOnly(signal);

  async function take(files) {
    const photos = await labelled(api, files, name.input.value.trim());
    if (!photos.length) return;
    const search = { detect: photos[0].camera || !cropped.input.checked };
    const alone = photos.length === 1 && search.detect;
    queue.add(photos.map((photo) => ({ ...photo, search, alone })));
    if (!photos[0].camera) progress.scrollIntoView({ block: "nearest" });
  }

  function showDropzone() {
    nextSource(); // turns the camera off
    fill(
      source,
      dropzone(
        "Drop photos or folders",
        "To add many people at once, drop a folder for each, named after them.",
        pickButton("Choose photos", take, { multiple: true, kind: "primary" }),
        pickButton("Choose a folder", take, { folder: true }),
        button("Use the camera", showCamera, { icon: "camera" }),
      ),
      cropped.element,
    );
  }

  async function showCamera() {
    const current = nextSource();
    try {
      const { video, snap, turnButton } = await openCamera(current);
      const shoot = async () => take([{ file: (await snap()).file, path: "", camera: true }]);
      const shutter = button("Take a photo", shoot, { icon: "camera", kind: "primary" });
      const close = button("Close the camera", showDropzone, { icon: "close" });
      fill(
        source,
        stage(video).element,
        h("div.actions", {}, shutter, turnButton(showCamera), close),
      );
      shutter.focus();
    } catch (error) {
      if (current.aborted) return;
      showDropzone();
      toast(explain(error), "bad");
    }
  }

  showDropzone();
  acceptFiles(take, signal);
  // On a phone the report lies below the form, and photos that are left to send come first.
  if (queue.unfinished.length) requestAnimationFrame(() => progress.scrollIntoView());
  // If a dialog is already open, the user can still choose the face from the photo's row.
  const ask = ({ detail }) => document.querySelector("dialog") || askWhichFace(queue, detail);
  queue.addEventListener("question", ask, { signal });
  return h(
    "div",
    {},
    heading(
      "Enrol",
      "A few photos of each person work best: in different light, from different angles.",
    ),
    h("div.columns", {}, h("section.card", {}, field("Name", name.element), source), progress),
  );
}

/** An old address may hold the name of someone who has since been deleted. */
async function ifEnrolled(api, label) {
  const answer = label && (await api.person(label).catch((error) => error));
  return answer?.code === "person_not_found" ? undefined : label;
}
