// Asks which face of a group photo is meant.

import { dialog } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { stage } from "../parts/stage.js";
import { imageOf } from "../parts/thumbnail.js";

/** Resolves to the search options for the chosen box, or to undefined if cancelled. */
export async function chooseFace({ file, label }, boxes) {
  const picture = await imageOf(file);
  // The server lists the largest first; people count from the left.
  const fromLeft = boxes.toSorted((a, b) => a.x_min - b.x_min);
  let search;
  await dialog({
    title: `Which face is ${label}?`,
    wide: true,
    body(accept) {
      const { element, mark } = stage(picture, (index) => {
        search = { face: boxes.indexOf(fromLeft[index]) };
        accept();
      });
      mark(fromLeft.map((box, index) => ({ box, title: `Face ${index + 1}`, tone: "choice" })));
      return [h("p", {}, "Click the face to enrol."), element];
    },
  });
  return search;
}
