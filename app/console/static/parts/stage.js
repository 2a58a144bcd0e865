// A photo or a video, with a box on each face.

import { placeCaptions } from "./captions.js";
import { fill, h, setStyle } from "./dom.js";
import { sizeOf } from "./picture.js";

const share = (part, whole) => `${(100 * part) / whole}%`;

/**
 * `picture` is a `<video>`, or an `<img>` from `imageOf`. With `choose`, each box is a button that
 * passes on its index.
 */
export function stage(picture, choose) {
  const marks = h("div.marks");
  const frame = h("div.frame", {}, picture, marks);
  let boxes = [];

  /** Each face is `{box, title, tone, notes}`. Boxes are reused, so that they glide on a video. */
  function mark(faces) {
    const [width, height] = sizeOf(picture);
    setStyle(frame, { "--ratio": width / height });
    while (marks.children.length > faces.length) marks.lastChild.remove();
    faces.forEach(({ box, title, tone, notes = [] }, index) => {
      const mark = marks.children[index] ?? marks.appendChild(newMark(index));
      mark.dataset.tone = tone;
      setStyle(mark, {
        left: share(box.x_min, width),
        top: share(box.y_min, height),
        width: share(box.x_max - box.x_min, width),
        height: share(box.y_max - box.y_min, height),
      });
      const [tag, lines] = mark.children;
      tag.textContent = title;
      fill(
        lines,
        notes.map(([name, value]) => h("span", {}, h("bdi", {}, name), value)),
      );
    });
    boxes = faces.map(({ box }) => box);
    place();
  }

  function newMark(index) {
    const captions = [h("bdi.tag"), h("span.notes")];
    return choose
      ? h("button.mark", { type: "button", onclick: () => choose(index) }, captions)
      : h("div.mark", {}, captions);
  }

  const place = () => placeCaptions(marks, boxes, marks.clientWidth / sizeOf(picture)[0]);
  new ResizeObserver(place).observe(marks);
  mark([]);
  return { element: h("div.stage", {}, frame), mark };
}
