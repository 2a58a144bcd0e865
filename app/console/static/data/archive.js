// Looks into a downloaded backup (storage/archive.py) without loading all of it.

// A zip ends in its list of files and then a record of 22 bytes, which starts with this mark.
const END = { bytes: 22, mark: "PK\x05\x06" };
// The list takes about 125 bytes a person, and the manifest just before it about 60.
const TAIL_BYTES = 32 * 2 ** 20;
// The manifest is uncompressed JSON. Its last member is `damage`, if any, and a zip record follows.
const DAMAGE = /\}, "damage": \[.*?\]\}PK\x07\x08/;

/** A proxy can pass on a download that was cut off as if it were whole. */
export async function isWhole(archive) {
  return (await archive.slice(-END.bytes).text()).startsWith(END.mark);
}

/** Whether the server had to leave out faces that it could not read. */
export async function lacksFaces(archive) {
  return DAMAGE.test(await archive.slice(-TAIL_BYTES).text());
}
