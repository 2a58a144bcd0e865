// Guesses from their paths whose photos a folder holds.

// Hidden files, and those that an operating system or a photo editor leaves behind.
const JUNK = /(^|\/)(\.|__MACOSX\/|@eaDir\/)|\/(thumbs\.db|desktop\.ini)$|\.(aae|xmp)$/i;
// Folders such as "old" or "Photos (2)", which are nobody's name.
const NO_NAME = new RegExp(
  "^(old(er)?|new(er)?|recent|more|extra|others?|misc|best|archived?|backup|copy|originals?|raw" +
    "|edit(s|ed)|crop(s|ped)|scans?|(photo|picture|pic|image|portrait|headshot|face)s?|jpe?g" +
    "|camera|dcim|new folder|untitled folder|\\d{4}-\\d\\d-\\d\\d)[ _-]?(\\(?\\d+\\)?)?$",
  "i",
);
const YEAR = /^(19|20)\d\d(\D|$)/;

/** The files in order of path, without the junk. */
export const withoutJunk = (files) =>
  files
    // The chosen folder itself may be a hidden one.
    .filter(({ path }) => !JUNK.test(path.replace(/^[^/]*/, "")))
    .sort((a, b) => a.path.localeCompare(b.path));

/**
 * Each folder that has photos, as `{path, photos, name, owner}`. `owner` is the path, in parts, of
 * the folder that gave the name: `Gil` for `Gil/old`. Loose photos get an empty name, and so do
 * those that lie beside everybody's folders.
 */
export function foldersOf(photos) {
  const byPath = Map.groupBy(photos, ({ path }) => path.split("/").slice(0, -1).join("/"));
  const folders = [...byPath].map(([path, photos]) => {
    const owner = path.split("/");
    while (owner.length > 1 && !namesSomeone(owner)) owner.pop();
    return { path, photos, owner, name: NO_NAME.test(owner.at(-1)) ? "" : owner.at(-1) };
  });
  const holdPeople = new Set(folders.map(({ owner }) => owner.length > 1 && owner[0]));
  for (const folder of folders) {
    if (folder.owner.length === 1 && holdPeople.has(folder.owner[0])) folder.name = "";
  }
  return folders.sort((a, b) => Boolean(a.name) - Boolean(b.name));
}

function namesSomeone(parts) {
  const [parent, name] = parts.slice(-2);
  // Directly in the chosen folder, 2019 may be somebody's number and `ada` their name.
  const isTopic = YEAR.test(name) || (/^\p{Ll}+$/u.test(name) && /^\p{Lu}/u.test(parent));
  return !NO_NAME.test(name) && !(parts.length > 2 && isTopic);
}

/** The groups of folders that got one name from different places, such as two called Anna. */
export function namesakes(folders) {
  const named = folders.filter(({ name }) => name);
  const groups = Map.groupBy(named, ({ name }) => name.normalize().toLowerCase());
  const owners = (group) => new Set(group.map(({ owner }) => owner.join("/")));
  return [...groups.values()].filter((group) => owners(group).size > 1);
}

/** For each of some namesakes, as little of the path above it as tells it from the others. */
export function placesOf(group) {
  const places = (depth) => group.map(({ owner }) => owner.slice(0, -1).slice(-depth).join(", "));
  const most = new Set(places(Infinity)).size;
  let depth = 1;
  while (new Set(places(depth)).size < most) depth++;
  return places(depth);
}
