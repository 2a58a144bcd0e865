// Loads photos so that they look as the server sees them.

import { h } from "./dom.js";

/**
 * Resolves to a loaded `<img>` of a file, or fails as the server does. Browsers lack some formats
 * and rotate others differently, so the server converts all but JPEG, to `side` pixels at most.
 */
export async function imageOf(api, file, side) {
  const own = (await isJpeg(file)) && (await loadImage(file));
  if (own) return own;
  const { width, height, jpeg } = await api.preview(file, { side });
  const bytes = Uint8Array.from(atob(jpeg), (letter) => letter.charCodeAt(0));
  const image = await loadImage(new Blob([bytes], { type: "image/jpeg" }));
  Object.assign(image.dataset, { width, height });
  return image;
}

/** An unreadable file gives false. It is then sent, which fails with the true cause. */
async function isJpeg(file) {
  const start = file.slice(0, 2).arrayBuffer();
  const [first, second] = new Uint8Array(await start.catch(() => []));
  return first === 0xff && second === 0xd8;
}

/** Resolves to null if the browser cannot show the blob. */
export async function loadImage(blob) {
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
