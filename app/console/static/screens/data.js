// Keys, backups and deleting the gallery. A `manage` key may only back up and restore.

import { backupSection, deletionSection } from "../data/gallery.js";
import { keysSection } from "../data/keys.js";
import { h } from "../parts/dom.js";
import { heading } from "../parts/page.js";

export async function dataScreen({ api, me, galleryDeleted }) {
  const owns = me.role === "owner";
  return h(
    "div",
    {},
    heading(
      "Keys and data",
      owns ? "Who has access, and copies of this gallery." : "Only the owner can make keys.",
    ),
    h(
      "div.stack",
      {},
      owns && (await keysSection(api)),
      backupSection(api),
      owns && deletionSection(api, galleryDeleted),
    ),
  );
}
