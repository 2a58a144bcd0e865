// An enrolment's progress, the faces that it added, and every photo that needs a look.

import { button } from "../parts/controls.js";
import { askName } from "../parts/dialog.js";
import { fill, h } from "../parts/dom.js";
import { longList, personLink } from "../parts/page.js";
import { faceThumbnail, photoThumbnail } from "../parts/thumbnail.js";
import { address } from "../route.js";
import { count, explain, number } from "../words.js";
import { chooseFace } from "./choose-face.js";

const NEWEST_SHOWN = 12;
const WHOLE_PICTURE = { detect: false };

export function report(api, queue) {
  const title = h("h2");
  const summary = h("p.muted", { role: "status" });
  const progress = h("progress", { "aria-label": "Photos done" });
  const newest = h("div.strip");
  const unsent = () => queue.rejected.filter(({ outcome }) => outcome.retry);
  const stop = button("Stop", () => queue.stop());
  const resume = button("Send the rest", () => queue.retry(unsent()), { kind: "primary" });
  const clear = button("Clear", () => queue.clear(), { kind: "quiet" });
  const rejections = longList(
    () => queue.rejected,
    (photo) => rejection(api, queue, photo),
  );
  const warnings = longList(
    () => queue.doubtful,
    (photo) => warning(api, queue, photo),
  );
  const element = h(
    "section.card.report",
    { "aria-label": "Enrolment" },
    h("header", {}, h("div", {}, title, summary), h("div.actions", {}, stop, resume, clear)),
    progress,
    newest,
    rejections.element,
    warnings.element,
  );

  function draw() {
    const { enrolled, rejected, pending } = queue;
    const done = enrolled.length + rejected.length;
    const repeats = enrolled.filter(({ outcome }) => outcome.duplicate).length;
    element.hidden = done + pending === 0;
    title.textContent = pending
      ? `Enrolling: ${number(done)} of ${number(done + pending)}`
      : `${count(enrolled.length - repeats, "face")} enrolled`;
    summary.textContent = [
      pending ? "It goes on while you use other screens" : count(done, "photo"),
      repeats && `${number(repeats)} already there`,
      rejected.length && `${number(rejected.length)} not enrolled`,
    ]
      .filter(Boolean)
      .join(" · ");
    Object.assign(progress, { max: done + pending || 1, value: done, hidden: !pending });
    stop.hidden = !pending;
    clear.hidden = Boolean(pending);
    resume.hidden = pending || !unsent().length;
    // Thumbnails wait for the end: fetching them now would slow the enrolment down.
    if (!pending)
      fill(
        newest,
        enrolled.slice(-NEWEST_SHOWN).map(({ outcome }) => added(api, outcome)),
      );
    rejections.draw();
    warnings.draw();
  }

  queue.onchange = draw;
  draw();
  return element;
}

const added = (api, { label, face_id }) =>
  h(
    "a",
    { href: address("person", { label }), title: label },
    faceThumbnail(api, face_id),
    h("bdi", {}, label),
  );

function row(picture, { path, file, label }, explanation, remedy) {
  return h(
    "li",
    {},
    picture,
    h(
      "div.about",
      {},
      h("strong", {}, path || file.name),
      !path && h("bdi.muted", {}, label),
      explanation,
    ),
    remedy && h("div.actions", {}, remedy),
  );
}

function warning(api, queue, photo) {
  const { face_id, resembles } = photo.outcome;
  if (!resembles) {
    const caution = h("p.caution", {}, `Enrolled. ${photo.outcome.warning}`);
    return row(faceThumbnail(api, face_id), photo, caution);
  }
  const text = h(
    "p.caution",
    {},
    "Enrolled, but it looks like ",
    personLink(resembles),
    ". Check the name.",
  );
  const move = button(`Move to ${resembles}`, () => queue.reassign(photo));
  return row(faceThumbnail(api, face_id), photo, text, move);
}

function rejection(api, queue, photo) {
  const text = h("p.problem", {}, explain(photo.outcome));
  return row(photoThumbnail(api, photo.file), photo, text, remedy(api, queue, photo));
}

function remedy(api, queue, photo) {
  switch (photo.outcome.code) {
    case "no_face":
      return button("It is already cropped", () => queue.retry([photo], { search: WHOLE_PICTURE }));
    case "multiple_faces":
      return button("Choose the face", async () => {
        const search = await chooseFace(api, photo, photo.outcome.boxes);
        if (search) queue.retry([photo], { search });
      });
    case "bad_label":
    case "label_case":
      return button("Change the name", async () => {
        const label = await askName(api, {
          title: "Change the name",
          value: photo.label,
          action: "Enrol",
        });
        if (label)
          queue.retry(
            queue.rejected.filter((other) => other.label === photo.label),
            { label },
          );
      });
  }
}
