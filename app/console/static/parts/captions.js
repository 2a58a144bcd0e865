// Places each face's name and candidates on the picture so that they cover no others.

import { setStyle } from "./dom.js";

const GAP = 2;
const SMALL_FACE = 80;

const overlap = (a, b) =>
  Math.max(0, Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x)) *
  Math.max(0, Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y));
const covered = (spot, areas) => areas.reduce((sum, area) => sum + overlap(spot, area), 0);
const clamp = (value, most) => Math.max(0, Math.min(value, most));

/**
 * `layer` has a mark for each of `boxes`, which are shown at `scale`. A caption that finds no room
 * is `crowded`: it is shown only on hover or focus.
 */
export function placeCaptions(layer, boxes, scale) {
  const marks = [...layer.children];
  const faces = boxes.map(({ x_min, y_min, x_max, y_max }) => ({
    x: x_min * scale,
    y: y_min * scale,
    width: (x_max - x_min) * scale,
    height: (y_max - y_min) * scale,
  }));
  marks.forEach((mark, index) => mark.classList.toggle("small", faces[index].width < SMALL_FACE));

  // All are measured before any is moved, so that the browser lays the page out once.
  const { clientWidth, clientHeight } = layer;
  const measured = (selector) =>
    marks.map((mark, index) => {
      const element = mark.querySelector(selector);
      const [width, height] = [element.offsetWidth, element.offsetHeight];
      return { element, width, height, face: faces[index] };
    });
  const [tags, notes] = [measured(".tag"), measured(".notes")];
  const taken = [];

  /** The places that touch a face, best first: above it, below it, then on its edges. */
  function spotsFor({ face, width, height }) {
    const [bottom, spare] = [face.y + face.height, face.width - width];
    const ys = [face.y - height - GAP, bottom + GAP, face.y, bottom - height];
    const xs = (spare < 0 ? [spare / 2, 0, spare] : [0, spare]).map((shift) => face.x + shift);
    return ys.flatMap((y) =>
      xs.map((x) => ({
        x: clamp(x, clientWidth - width),
        y: clamp(y, clientHeight - height),
        width,
        height,
      })),
    );
  }

  function put({ element, face }, spot, fallback) {
    const { x, y } = spot ?? fallback;
    element.classList.toggle("crowded", !spot);
    setStyle(element, { translate: `${x - face.x}px ${y - face.y}px` });
    if (spot) taken.push(spot);
  }

  for (const tag of tags) {
    const spots = spotsFor(tag);
    // A name on a neighbour's face would be read as theirs, so that weighs more than on its own.
    const penalty = (spot) => Math.round(4 * covered(spot, faces) - 3 * overlap(spot, tag.face));
    const free = spots.filter((spot) => !covered(spot, taken));
    put(tag, free.toSorted((a, b) => penalty(a) - penalty(b))[0], spots[0]);
  }
  for (const note of notes) {
    const below = spotsFor(note).filter(({ y }) => y > note.face.y + note.face.height / 2);
    const inTheWay = [...taken, ...faces.filter((face) => face !== note.face)];
    const fits = (spot) => note.face.width >= SMALL_FACE && !covered(spot, inTheWay);
    put(note, below.find(fits), below[0] ?? note.face);
  }
}
