// A photo or a video, with a box on each face.

import { fill, h, setStyle } from "./dom.js";

const share = (part, whole) => `${(100 * part) / whole}%`;

/**
 * `picture` is an `<img>`, a `<video>`, or null if the browser cannot show the photo: the boxes
 * then stand on a blank. With `choose`, each box is a button that passes on its index.
 */
export function stage(picture, choose) {
  const marks = h("div.marks");
  const frame = h("div.frame", { class: !picture && "blank" }, picture, marks);
  const element = h(
    "div.stage",
    {},
    frame,
    !picture &&
      h("p", {}, "This browser cannot show this format. The boxes mark where the faces are."),
  );

  /** Each face is `{box, title, tone, notes}`. Boxes are reused, so that they glide on a video. */
  function mark(faces) {
    const [width, height] = picture ? sizeOf(picture) : extent(faces);
    setStyle(frame, { "--ratio": width / height });
    while (marks.children.length > faces.length) marks.lastChild.remove();
    faces.forEach(({ box, title, tone, notes = [] }, index) => {
      const mark = marks.children[index] ?? marks.appendChild(newMark(index));
      mark.dataset.tone = tone;
      setStyle(mark, {
        left: share(box.x_min, width),
        "--top": box.y_min / height,
        "--notes": notes.length,
        width: share(box.x_max - box.x_min, width),
        height: share(box.y_max - box.y_min, height),
      });
      const lines = notes.map(([name, value]) => h("span", {}, h("bdi", {}, name), value));
      fill(mark, h("bdi.tag", {}, title), lines.length > 0 && h("span.notes", {}, lines));
    });
  }

  const newMark = (index) =>
    choose ? h("button.mark", { type: "button", onclick: () => choose(index) }) : h("div.mark");

  mark([]);
  return { element, mark };
}

const sizeOf = (picture) => [
  picture.videoWidth ?? picture.naturalWidth,
  picture.videoHeight ?? picture.naturalHeight,
];

/** A likely size for an unseen photo: as much room after its faces as before them. */
function extent(faces) {
  if (!faces.length) return [16, 9];
  const edges = (name) => faces.map(({ box }) => box[name]);
  return ["x", "y"].map(
    (axis) => Math.min(...edges(`${axis}_min`)) + Math.max(...edges(`${axis}_max`)),
  );
}
