// Small pictures. Those that must be fetched load as they come near the screen.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { imageOf, loadImage, sizeOf } from "./picture.js";

const SMALL_SIDE = 256;
const CUTOUT_SIDE = 128;

/** A stored face. It takes the key to read one, so a plain `src` cannot. */
export const faceThumbnail = (api, id) =>
  whenNear(async () => id && loadImage(await api.faceImage(id)));

/** A file that the user chose, in any format that the server reads. */
export const photoThumbnail = (api, file) => whenNear(() => imageOf(api, file, SMALL_SIDE));

/** `load` resolves to an `<img>`. The placeholder icon stays if there is none, or if it fails. */
function whenNear(load) {
  const element = h("span.thumbnail", {}, icon("photo"));
  const watcher = new IntersectionObserver(
    (entries) => {
      if (!entries.some((each) => each.isIntersecting)) return;
      watcher.disconnect();
      load().then(
        (image) => image && element.replaceChildren(image),
        () => {},
      );
    },
    { rootMargin: "300px" },
  );
  watcher.observe(element);
  return element;
}

/** The part of an image or a canvas around one box. */
export function cutout(picture, { x_min, y_min, x_max, y_max }) {
  const canvas = h("canvas", { width: CUTOUT_SIDE, height: CUTOUT_SIDE });
  const side = Math.max(x_max - x_min, y_max - y_min);
  const [left, top] = [(x_min + x_max - side) / 2, (y_min + y_max - side) / 2];
  const context = canvas.getContext("2d");
  context.scale(CUTOUT_SIDE / side, CUTOUT_SIDE / side);
  context.drawImage(picture, -left, -top, ...sizeOf(picture));
  return h("span.thumbnail", {}, canvas);
}
