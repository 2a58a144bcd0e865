// Whose photos these are: the typed name for loose ones, and otherwise each one's folder.

import { field, nameInput } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { photoThumbnail } from "../parts/thumbnail.js";
import { toast } from "../parts/toast.js";
import { count } from "../words.js";
import { foldersOf, namesakes, placesOf, withoutJunk } from "./folders.js";

const written = (input) => input.value.trim().normalize();

/** The files with a `label` each, or none if the user cancels. */
export async function labelled(api, files, typed) {
  const photos = withoutJunk(files);
  if (!photos.length) {
    toast("That folder holds no photos.", "bad");
    return [];
  }
  const folders = foldersOf(photos);
  if (folders.length > 1) return nameFolders(api, folders, typed);
  const [{ path, name }] = folders;
  const title =
    photos.length > 1 ? `Who is in these ${photos.length} photos?` : "Who is in this photo?";
  const label = (!path && typed) || (await askWho(api, title, typed || name));
  return label ? photos.map((photo) => ({ ...photo, label, typed: true })) : [];
}

/** Resolves to a name as it was typed. The queue looks it up, so the server may be down now. */
export async function askWho(api, title, value) {
  const { input, element } = nameInput(api, { value });
  if (await dialog({ title, body: field("Name", element), action: "Enrol" })) return written(input);
}

async function nameFolders(api, folders, typed) {
  const rows = folders.map((folder) => folderRow(api, folder, typed));
  const questions = namesakes(rows).map(question);
  const named = () => rows.filter(({ input }) => written(input));
  const title = () =>
    `Enrol ${count(new Set(named().map(({ input }) => written(input))).size, "person")}?`;
  const body = h(
    "div.folders.scrolling",
    { oninput: () => (body.closest("dialog").querySelector("h2").textContent = title()) },
    h("p", {}, `Check the names for all ${rows.length} folders. Those that match are one person.`),
    questions.map(({ element }) => element),
    h(
      "ul.rows",
      {},
      rows.map(({ element }) => element),
    ),
  );
  function submit() {
    for (const { check } of questions) check();
    if (!named().length) throw new Error("Give at least one folder a name.");
  }
  if (!(await dialog({ title: title(), body, action: "Enrol", submit, wide: true }))) return [];
  return named().flatMap(({ photos, input, name }) => {
    const label = written(input);
    return photos.map((photo) => ({ ...photo, label, typed: label !== name.normalize() }));
  });
}

function folderRow(api, folder, typed) {
  const place = folder.path || "Loose photos";
  const { input, element } = nameInput(api, {
    value: folder.path ? folder.name : typed,
    required: false,
    placeholder: "Who is this?",
    "aria-label": `Name for ${place}`,
  });
  const row = h(
    "li",
    {},
    photoThumbnail(api, folder.photos[0].file),
    h(
      "div.about",
      {},
      h("bdi", {}, place),
      h("p.muted", {}, count(folder.photos.length, "photo")),
      h("p.caution", {}, "Left out unless you give a name."),
    ),
    element,
  );
  return { ...folder, input, element: row };
}

/** Asks what folders of one name mean. An answer fills in their names, which can be typed too. */
function question(rows, index) {
  const [{ name }] = rows;
  const places = placesOf(rows);
  const answers = [
    ["Different people", places.map((place) => (place ? `${name} (${place})` : name))],
    ["One person", places.map(() => name)],
    ["The folders above are the people", rows.map(({ owner }) => owner.at(-2) ?? name)],
  ];
  function choice([text, names]) {
    const oninput = () => rows.forEach(({ input }, row) => (input.value = names[row]));
    const distinct = [...new Set(names)];
    const examples = distinct.slice(0, 3).join(", ") + (distinct.length > 3 ? ", …" : "");
    return h(
      "label.checkbox",
      {},
      h("input", { type: "radio", name: `namesakes-${index}`, oninput }),
      h("span", {}, `${text}: `, h("bdi", {}, examples)),
    );
  }
  const legend = h(
    "legend",
    {},
    "Several folders are called ",
    h("bdi", {}, name),
    ". Who are they?",
  );
  const element = h("fieldset", {}, legend, answers.map(choice));

  function check() {
    const asNamed = rows.map(({ owner, input }) => ({ owner, name: written(input) }));
    if (element.querySelector(":checked") || !namesakes(asNamed).length) return;
    element.querySelector("input").focus();
    throw new Error(`Say whether the folders called ${name} are one person.`);
  }
  return { element, check };
}
