// Small pictures, loaded as they come near the screen.

import { h } from "./dom.js";
import { icon } from "./icons.js";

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

/** The part of an image or a canvas around one box. */
export function cutout(source, { x_min, y_min, x_max, y_max }) {
  if (!source) return h("span.thumbnail", {}, icon("identify"));
  const canvas = h("canvas", { width: 128, height: 128 });
  const side = Math.max(x_max - x_min, y_max - y_min);
  const [left, top] = [(x_min + x_max - side) / 2, (y_min + y_max - side) / 2];
  canvas.getContext("2d").drawImage(source, left, top, side, side, 0, 0, 128, 128);
  return h("span.thumbnail", {}, canvas);
}
