// Small pictures, loaded as they come near the screen.

import { h } from "./dom.js";
import { icon } from "./icons.js";

// EXIF's orientation entry with any value but "upright", in either byte order.
const TURNED = /\x01\x12\0\x03\0\0\0\x01\0[\x02-\x08]|\x12\x01\x03\0\x01\0\0\0[\x02-\x08]/;

/** A stored face. It takes the key to read one, so a plain `src` cannot. */
export const faceThumbnail = (api, id) => thumbnail(() => id && api.faceImage(id));

/** `load` gives a blob. The icon stays if there is none, or the browser cannot show it. */
export function thumbnail(load) {
  const element = h("span.thumbnail", {}, icon("photo"));
  const watcher = new IntersectionObserver(
    (sightings) => {
      if (!sightings.some((each) => each.isIntersecting)) return;
      watcher.disconnect();
      Promise.resolve(load())
        .then(imageOf)
        .then(
          (image) => image && element.replaceChildren(image),
          () => {},
        );
    },
    { rootMargin: "300px" },
  );
  watcher.observe(element);
  return element;
}

/** Resolves to a loaded `<img>`, or to null for a format such as HEIC that the browser lacks. */
export async function imageOf(blob) {
  if (await isTurnedWebp(blob)) return null;
  const src = URL.createObjectURL(blob);
  const image = await new Promise((resolve) => {
    const onload = () => resolve(element);
    const element = h("img", {
      src,
      alt: "",
      draggable: "false",
      onload,
      onerror: () => resolve(null),
    });
  });
  URL.revokeObjectURL(src);
  return image;
}

/** The server obeys a WebP's orientation tag and Chromium does not, so boxes would miss faces. */
async function isTurnedWebp(blob) {
  const bytesAsText = async (part) => new TextDecoder("latin1").decode(await part.arrayBuffer());
  if ((await bytesAsText(blob.slice(8, 12))) !== "WEBP") return false;
  return TURNED.test(await bytesAsText(blob));
}

/** The part of an image or a canvas around one box. */
export function cutout(source, { x_min, y_min, x_max, y_max }) {
  if (!source) return h("span.thumbnail", {}, icon("identify"));
  const canvas = h("canvas", { width: 128, height: 128 });
  const side = Math.max(x_max - x_min, y_max - y_min);
  const [left, top] = [(x_min + x_max - side) / 2, (y_min + y_max - side) / 2];
  canvas.getContext("2d").drawImage(source, left, top, side, side, 0, 0, 128, 128);
  return h("span.thumbnail", {}, canvas);
}
