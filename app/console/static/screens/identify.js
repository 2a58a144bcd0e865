// Who is in a photo, or in front of the camera.

import { teach } from "../enrolment/teach.js";
import { openCamera } from "../parts/camera.js";
import { button } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { acceptFiles, dropzone, pickButton } from "../parts/files.js";
import { emptyState, firstSteps, heading, spinner } from "../parts/page.js";
import { stage } from "../parts/stage.js";
import { imageOf } from "../parts/thumbnail.js";
import { toast } from "../parts/toast.js";
import { faceCard, markOf, namingForm } from "../parts/verdict.js";

const BETWEEN_FRAMES_MS = 120;
const AFTER_FAILURE_MS = 2000;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const noFace = (...rest) => emptyState("identify", "No face found", ...rest);
const failure = (title, error) => emptyState("warning", title, error.message);

export async function identifyScreen({ api, manages, signal }) {
  const tools = h("div.actions");
  const picture = h("div");
  const verdicts = h("div.verdicts", { role: "region", "aria-label": "Faces" });
  const takePhoto = ([first]) => first && showPhoto(first.file);
  let source = new AbortController();

  /** End the present photo or camera. The signal that it gives aborts when the next one begins. */
  function begin() {
    source.abort();
    source = new AbortController();
    return AbortSignal.any([signal, source.signal]);
  }

  function setTools(...buttons) {
    fill(tools, buttons);
    if (document.activeElement === document.body) tools.querySelector("button")?.focus();
  }

  const sources = (kind) => [
    pickButton("Choose a photo", takePhoto, { kind }),
    button("Use the camera", showCamera, { icon: "camera" }),
  ];

  function showStart() {
    begin();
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

  /** `chosen` is the index of a face to put the cursor on. */
  async function showPhoto(file, { search = {}, chosen } = {}) {
    const current = begin();
    verdicts.ariaLive = "polite";
    fill(verdicts, spinner("Looking for faces…"));
    const [image, answer] = await Promise.all([
      imageOf(api, file).catch(() => null),
      api.identify(file, search).catch((error) => error),
    ]);
    if (current.aborted) return;
    if (answer instanceof Error) {
      showStart();
      return fill(verdicts, failure("This photo cannot be used", answer));
    }

    const cards = answer.faces.map((face, index) => {
      async function name(label) {
        const taught = await teach(api, { file, face, search: { ...search, face: index } }, label);
        toast(`Enrolled this face as ${taught}.`);
        if (!current.aborted) await showPhoto(file, { search });
      }
      return faceCard(image, face, answer.threshold, manages && namingForm(api, face, name));
    });
    const focus = (index) => cards[index]?.querySelector("input")?.focus();
    const { element, mark } = stage(image, manages && focus);
    const asCrop = () => showPhoto(file, { search: { detect: false } });
    mark(answer.faces.map(markOf));
    fill(picture, element);
    fill(
      verdicts,
      cards.length
        ? cards
        : noFace(
            "If the picture is a tight crop of one face, say so.",
            button("It is already cropped", asCrop),
          ),
    );
    setTools(sources());
    focus(chosen);
  }

  async function showCamera() {
    const current = begin();
    try {
      watch(await openCamera(current), current);
    } catch (error) {
      if (current.aborted) return;
      showStart();
      fill(verdicts, failure("No camera", error));
    }
  }

  /** One frame at a time, so that a slow server is never sent more than it can answer. */
  async function watch(camera, current) {
    let shown;
    const hold = async (chosen) => showPhoto((shown ?? (await camera.snap())).file, { chosen });
    const { element, mark } = stage(camera.video, manages && hold);
    verdicts.ariaLive = null; // a screen reader would never stop
    fill(picture, element);
    fill(verdicts);
    setTools(
      manages && button("Name a face", () => hold(0), { icon: "pause", kind: "primary" }),
      camera.turnButton(showCamera),
      button("Close the camera", showStart, { icon: "close" }),
    );
    while (!current.aborted) {
      try {
        const frame = await camera.snap();
        const { faces, threshold } = await api.identify(frame.file);
        if (current.aborted) return;
        shown = frame;
        mark(faces.map(markOf));
        const cards = faces.map((face) => faceCard(frame.canvas, face, threshold));
        fill(verdicts, cards.length ? cards : noFace("Look at the camera."));
        await pause(BETWEEN_FRAMES_MS);
      } catch (error) {
        if (current.aborted) return;
        shown = undefined;
        mark([]); // an old name must not stay on a new face
        fill(verdicts, failure("Not identifying", error));
        await pause(AFTER_FAILURE_MS);
      }
      await new Promise(requestAnimationFrame); // which waits while the tab is hidden
    }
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
