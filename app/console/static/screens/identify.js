// Who is in a photo, or in front of the camera.

import { nameFace } from "../enrolment/name-face.js";
import { openCamera } from "../parts/camera.js";
import { button } from "../parts/controls.js";
import { fill, h, keepingPlace } from "../parts/dom.js";
import { acceptFiles, dropzone, pickButton } from "../parts/files.js";
import { identifyLive } from "../parts/live.js";
import { emptyState, firstSteps, heading, spinner } from "../parts/page.js";
import { imageOf } from "../parts/picture.js";
import { stage } from "../parts/stage.js";
import { latestOnly } from "../parts/tasks.js";
import { toast } from "../parts/toast.js";
import { faceCard, identifyWithNames, markOf, namingForm } from "../parts/verdict.js";
import { explain } from "../words.js";

// Any other failure is the network's or the server's, so the same photo may work next time.
const PHOTO_AT_FAULT = [
  "bad_image",
  "image_too_large",
  "no_face",
  "too_large",
  "too_many_faces",
  "unreadable_file",
];

const noFace = (...rest) => emptyState("identify", "No face found", ...rest);
const failure = (title, error, ...rest) => emptyState("warning", title, explain(error), ...rest);

export async function identifyScreen({ api, manages, signal }) {
  const tools = h("div.actions");
  const picture = h("div");
  const verdicts = h("div.verdicts", { role: "region", "aria-label": "Faces" });
  const takePhoto = ([first]) => first && showPhoto(first.file);
  const identify = identifyWithNames(api);
  // Ends the present photo or camera, and returns the signal that will end the next one.
  const nextSource = latestOnly(signal);

  function setTools(...buttons) {
    fill(tools, buttons);
    if (document.activeElement === document.body) tools.querySelector("button")?.focus();
  }

  const sources = (kind) => [
    pickButton("Choose a photo", takePhoto, { kind }),
    button("Use the camera", showCamera, { icon: "camera" }),
  ];

  function showStart() {
    nextSource();
    fill(
      picture,
      dropzone(
        "Drop or paste a photo",
        "The server keeps no photo that it identifies.",
        sources("primary"),
      ),
    );
    fill(verdicts);
    setTools();
  }

  /** `options` are those of `showFaces`. */
  async function showPhoto(file, options = {}) {
    const current = nextSource();
    verdicts.ariaLive = "polite";
    fill(picture);
    fill(verdicts, spinner("Looking for faces…"));
    setTools(sources());
    try {
      const [image, answer] = await Promise.all([
        imageOf(api, file),
        identify(file, options.search, current),
      ]);
      if (!current.aborted) showFaces({ file, image, answer }, options);
    } catch (error) {
      if (current.aborted) return;
      const retry = button("Try again", () => showPhoto(file, options), { kind: "primary" });
      showStart();
      fill(
        verdicts,
        PHOTO_AT_FAULT.includes(error.code)
          ? failure("This photo cannot be used", error)
          : failure("Not identified", error, retry),
      );
    }
  }

  /** `chosen` is the index of a face to put the cursor on. */
  function showFaces({ file, image, answer }, { search, chosen, fromCamera }) {
    const cards = answer.faces.map((_, index) =>
      faceCard(image, manages ? namingForm(api, (label) => name(index, label)) : undefined),
    );
    const focus = (index) => cards[index]?.element.querySelector("input")?.focus();
    const { element, mark } = stage(image, manages && focus);
    const nextAnswer = latestOnly();

    function draw({ faces, threshold }) {
      mark(faces.map(markOf));
      faces.forEach((face, index) => cards[index].show(face, threshold));
    }

    async function name(index, label) {
      await nameFace(api, file, { ...search, face: index }, label);
      const current = nextAnswer();
      try {
        const latest = await identify(file, search);
        if (!current.aborted) keepingPlace(document.activeElement, () => draw(latest));
      } catch (error) {
        toast(
          `The face is enrolled, but the names shown are from before. ${explain(error)}`,
          "bad",
        );
      }
    }

    const asCrop = () => showPhoto(file, { search: { detect: false } });
    const nobody = fromCamera
      ? noFace("Use the camera again, and look at it.")
      : noFace(
          "If the picture is a tight crop of one face, say so.",
          button("It is already cropped", asCrop),
        );
    fill(picture, element);
    draw(answer);
    fill(verdicts, cards.length ? cards.map((card) => card.element) : nobody);
    focus(chosen);
  }

  async function showCamera() {
    const current = nextSource();
    try {
      watch(await openCamera(current), current);
    } catch (error) {
      if (current.aborted) return;
      showStart();
      fill(verdicts, failure("No camera", error));
    }
  }

  function watch(camera, current) {
    let shown;
    const { element, mark } = stage(camera.video, manages && freeze);

    /** Go on with the last frame as a photo, whose faces can be named. */
    async function freeze(chosen) {
      const { file } = shown ?? (await camera.snap());
      await showPhoto(file, { chosen, fromCamera: true });
    }

    function onanswer(frame, { faces, threshold }) {
      shown = frame;
      mark(faces.map(markOf));
      const cards = faces.map((face) => faceCard(frame.canvas).show(face, threshold));
      fill(verdicts, cards.length ? cards : noFace("Look at the camera."));
    }

    function onlost(error) {
      shown = undefined;
      mark([]);
      fill(verdicts, failure("Not identifying", error));
    }

    verdicts.ariaLive = null; // a screen reader would never stop
    fill(picture, element);
    fill(verdicts);
    setTools(
      manages && button("Name a face", () => freeze(0), { icon: "pause", kind: "primary" }),
      camera.turnButton(showCamera),
      button("Close the camera", showStart, { icon: "close" }),
    );
    identifyLive(camera, identify, { onanswer, onlost }, current);
  }

  showStart();
  if (manages && (await api.people({ limit: 0 })).total === 0) fill(verdicts, firstSteps());
  acceptFiles(takePhoto, signal);
  return h(
    "div",
    {},
    heading("Identify", "Who is in a photo, or in front of the camera?", tools),
    h("div.workbench", {}, picture, verdicts),
  );
}
