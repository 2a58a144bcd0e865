// Photos as the server sees them, and small pictures that load as they come near the screen.

import { h } from "./dom.js";
import { icon } from "./icons.js";

const SMALL_SIDE = 256;
const CUTOUT_SIDE = 128;

/** A stored face. It takes the key to read one, so a plain `src` cannot. */
export const faceThumbnail = (api, id) => thumbnail(() => id && api.faceImage(id));

/** A file that the user chose, in any format that the server reads. */
export const photoThumbnail = (api, file) => whenNear(() => imageOf(api, file, SMALL_SIDE));

/** `load` gives a blob that browsers can show. The icon stays if there is none. */
export const thumbnail = (load) => whenNear(async () => loaded(await load()));

function whenNear(loadImage) {
  const element = h("span.thumbnail", {}, icon("photo"));
  const watcher = new IntersectionObserver(
    (sightings) => {
      if (!sightings.some((each) => each.isIntersecting)) return;
      watcher.disconnect();
      loadImage().then(
        (image) => image && element.replaceChildren(image),
        () => {},
      );
    },
    { rootMargin: "300px" },
  );
  watcher.observe(element);
  return element;
}

/**
 * Resolves to a loaded `<img>` of a file, or fails as the server does. Browsers lack some formats
 * and do not turn others as the server does, so it converts all but JPEG, to `side` pixels at most.
 */
export async function imageOf(api, file, side) {
  const own = (await isJpeg(file)) && (await loaded(file));
  if (own) return own;
  const { width, height, jpeg } = await api.preview(file, { side });
  const bytes = Uint8Array.from(atob(jpeg), (letter) => letter.charCodeAt(0));
  const image = await loaded(new Blob([bytes], { type: "image/jpeg" }));
  Object.assign(image.dataset, { width, height });
  return image;
}

/** A file that cannot be read counts as none: sending it then fails with the true cause. */
async function isJpeg(file) {
  const start = file.slice(0, 2).arrayBuffer();
  const [first, second] = new Uint8Array(await start.catch(() => []));
  return first === 0xff && second === 0xd8;
}

/** Resolves to null if the browser cannot show the blob. */
async function loaded(blob) {
  const src = URL.createObjectURL(blob);
  const image = await new Promise((resolve) => {
    const onload = () => resolve(element);
    const onerror = () => resolve(null);
    const element = h("img", { src, alt: "", draggable: "false", onload, onerror });
  });
  URL.revokeObjectURL(src);
  return image;
}

/** The width and height of a video, an image or a canvas, in the pixels that boxes are given in. */
export const sizeOf = (picture) => [
  Number(picture.dataset.width ?? picture.videoWidth ?? picture.naturalWidth ?? picture.width),
  Number(picture.dataset.height ?? picture.videoHeight ?? picture.naturalHeight ?? picture.height),
];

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
