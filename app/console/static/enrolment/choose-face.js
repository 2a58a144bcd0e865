// Asks which face of a group photo is meant.

import { dialog } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { imageOf } from "../parts/picture.js";
import { stage } from "../parts/stage.js";
import { cutout } from "../parts/thumbnail.js";

/**
 * Resolves to the search options for the chosen box, or to undefined if none was chosen. A click
 * only selects a face, since a finger easily lands on its neighbour.
 */
export async function chooseFace(api, { file, label }, boxes) {
  const picture = await imageOf(api, file);
  // The server lists the largest first; people count from the left.
  const faces = boxes
    .toSorted((a, b) => a.x_min - b.x_min)
    .map((box, index) => ({
      box,
      title: `Face ${index + 1}`,
      radio: h("input", { type: "radio", name: "face", required: true, onchange: draw }),
    }));
  const { element, mark } = stage(picture, (index) => faces[index].radio.click());

  function draw() {
    mark(faces.map((face) => ({ ...face, tone: face.radio.checked ? "chosen" : "choice" })));
  }

  draw();
  const accepted = await dialog({
    title: `Which face is ${label}?`,
    wide: true,
    body: [
      element,
      h(
        "div.picks",
        { role: "radiogroup", "aria-label": "Faces" },
        faces.map(({ box, title, radio }) => h("label", {}, cutout(picture, box), radio, title)),
      ),
    ],
    action: "Enrol this face",
  });
  if (accepted) return { face: boxes.indexOf(faces.find(({ radio }) => radio.checked).box) };
}
