// Getting files from the user, each as `{file, path}`. A loose file has an empty path.

import { button, whileBusy } from "./controls.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

// Browsers do not count these as `image/*` on every system.
const PHOTOS = "image/*,.heic,.heif,.avif,.mpo,.pgm,.ppm,.pnm,.tif,.tiff";

export function dropzone(title, text, ...buttons) {
  return h(
    "div.dropzone",
    {},
    h("div.badge", {}, icon("photo")),
    h("h2", {}, title),
    h("p.muted", {}, text),
    h("div.actions", {}, buttons),
  );
}

/** A hidden `<input>` whose `click()` opens the system's picker. `take` gets the chosen files. */
export function filePicker(attributes, take) {
  function onchange() {
    const files = [...input.files];
    input.value = ""; // or picking the same file again would do nothing
    if (files.length) take(files);
  }
  const input = h("input", { type: "file", hidden: true, onchange, ...attributes });
  return input;
}

/** A button that picks one photo, `multiple` ones or a `folder`. */
export function pickButton(text, take, { multiple, folder, kind } = {}) {
  const input = filePicker(
    { multiple, webkitdirectory: folder, accept: !folder && PHOTOS },
    (files) => take(files.map((file) => located(file, file.webkitRelativePath))),
  );
  return [button(text, () => input.click(), { icon: folder ? "folder" : "photo", kind }), input];
}

/** Take whatever is dropped or pasted anywhere on the page, until `signal` aborts. */
export function acceptFiles(take, signal) {
  const highlight = (on) => document.body.classList.toggle("dragging", on);
  const listen = (type, listener) => addEventListener(type, listener, { signal });

  async function receive(transfer) {
    highlight(false);
    if (document.querySelector("dialog")) return;
    // The browser empties the transfer at the first await.
    const items = [...transfer.items]
      .filter(({ kind }) => kind === "file")
      .map((item) => {
        const entry = item.webkitGetAsEntry();
        return entry?.isDirectory ? filesUnder(entry) : located(item.getAsFile(), "");
      });
    if (!items.length) return;
    const listing = Promise.all(items).catch(() => null);
    await whileBusy(document.body, () => listing); // a large folder takes seconds
    const found = await listing;
    if (found) take(found.flat());
    else toast("That folder cannot be read. It may have been moved, or be closed to you.", "bad");
  }

  listen("dragover", (event) => highlight(event.dataTransfer.types.includes("Files")));
  listen("dragleave", () => highlight(false));
  listen("drop", (event) => receive(event.dataTransfer));
  listen("paste", (event) => receive(event.clipboardData));
}

const located = (file, path) => ({ file, path });

async function filesUnder(entry) {
  const read = (source, method) => new Promise((...settle) => source[method](...settle));
  if (entry.isFile) return [located(await read(entry, "file"), entry.fullPath.slice(1))];
  const reader = entry.createReader();
  const entries = [];
  // A reader gives a hundred entries at a time.
  for (let some; (some = await read(reader, "readEntries")).length;) entries.push(...some);
  return (await Promise.all(entries.map(filesUnder))).flat();
}
