// Adding faces from photos, folders or the camera.

import { chooseFace } from "../enrolment/choose-face.js";
import { labelled } from "../enrolment/labelling.js";
import { Queue } from "../enrolment/queue.js";
import { report } from "../enrolment/report.js";
import { openCamera } from "../parts/camera.js";
import { button, checkbox, field, nameInput } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { acceptFiles, dropzone, pickButton } from "../parts/files.js";
import { heading } from "../parts/page.js";
import { stage } from "../parts/stage.js";
import { toast } from "../parts/toast.js";

// One for each gallery, so that an enrolment goes on while the user looks at other screens.
const queues = new Map();

export async function enrolScreen({ api, options, signal }) {
  if (!queues.has(api.gallery)) queues.set(api.gallery, new Queue(api));
  const queue = queues.get(api.gallery);
  const name = nameInput(api, { value: options.label, placeholder: "Who are you adding?" });
  const cropped = checkbox("Each photo is already cropped to one face");
  const source = h("div.source");
  const progress = report(api, queue);
  let camera = new AbortController();

  async function take(files, detect = !cropped.input.checked) {
    const photos = await labelled(api, files, name.input.value.trim());
    const search = photos.length === 1 && detect ? await meantFace(api, photos[0]) : { detect };
    if (!search) return;
    queue.add(photos.map((photo) => ({ ...photo, search })));
    if (camera.signal.aborted) progress.scrollIntoView({ block: "nearest" });
  }

  function showDropzone() {
    camera.abort();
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
    camera.abort();
    camera = new AbortController();
    const current = AbortSignal.any([signal, camera.signal]);
    try {
      const { video, snap, turnButton } = await openCamera(current);
      const shoot = async () => take([{ file: (await snap()).file, path: "" }], true);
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
      toast(error.message, "bad");
    }
  }

  showDropzone();
  acceptFiles(take, signal);
  signal.addEventListener("abort", () => {
    if (!queue.pending && !queue.rejected.length && !queue.doubtful.length) queue.clear();
  });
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

/** For a lone photo, ask at once, even where the server would take a dominant face unasked. */
async function meantFace(api, photo) {
  // A photo that fails here fails to enrol too, and is listed with its reason then.
  const { faces } = await api.detect(photo.file).catch(() => ({ faces: [] }));
  return faces.length > 1
    ? chooseFace(
        api,
        photo,
        faces.map(({ box }) => box),
      )
    : {};
}
