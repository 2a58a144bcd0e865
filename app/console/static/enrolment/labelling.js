// Whose photos these are: the typed name for loose ones, and otherwise each one's folder.

import { askName, dialog } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { toast } from "../parts/toast.js";
import { count } from "../words.js";

const STRAY = /(^|\/)(\.|__MACOSX\/|@eaDir\/)|\/(thumbs\.db|desktop\.ini)$|\.(aae|xmp)$/i;
const PREVIEWED = 6;

/** The files with a `label` each, or none if the user thinks better of it. */
export async function labelled(api, files, typed) {
  // A hidden folder that was chosen on purpose is no stray.
  const photos = files.filter(({ path }) => !STRAY.test(path.replace(/^[^/]*/, "")));
  photos.sort((a, b) => a.path.localeCompare(b.path));
  if (!photos.length) {
    toast("That folder holds no photos.", "bad");
    return [];
  }
  const folders = Map.groupBy(
    photos.filter(({ folder }) => folder),
    ({ folder }) => folder,
  );
  const loose = photos.filter(({ folder }) => !folder);
  if (folders.size < 2) {
    const [folder] = folders.keys();
    const label = (!folder && typed) || (await whose(api, photos, typed || folder));
    return label ? photos.map((photo) => ({ ...photo, label })) : [];
  }
  if (!(await confirmFolders(folders))) return [];
  const label = loose.length > 0 && (await whose(api, loose, typed));
  return photos
    .map((photo) => ({ ...photo, label: photo.folder ?? label }))
    .filter((photo) => photo.label);
}

function whose(api, photos, value) {
  const title =
    photos.length > 1 ? `Who is in these ${photos.length} photos?` : "Who is in this photo?";
  return askName(api, { title, value, action: "Enrol" });
}

function confirmFolders(folders) {
  const row = ([name, photos]) =>
    h("li", {}, h("bdi", {}, name), h("span.muted", {}, count(photos.length, "photo")));
  const others = folders.size - PREVIEWED;
  return dialog({
    title: `Enrol ${count(folders.size, "person")}?`,
    body: [
      h("p", {}, "Each photo takes the name of the folder that it lies in."),
      h(
        "ul.pairs",
        {},
        [...folders].slice(0, PREVIEWED).map(row),
        others > 0 && h("li.muted", {}, `and ${count(others, "other")}`),
      ),
    ],
    action: "Enrol",
  });
}
