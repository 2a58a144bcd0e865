// Backing up, restoring and deleting a whole gallery.

import { button, field, whileBusy } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { fill, h } from "../parts/dom.js";
import { filePicker } from "../parts/files.js";
import { withCode } from "../parts/page.js";
import { toast } from "../parts/toast.js";
import { count, explain } from "../words.js";
import { isWhole, lacksFaces } from "./archive.js";
import { section } from "./section.js";

const SAVING_MS = 60000;
const DAMAGE_ADVICE = "They are damaged on the server. Stop it and run `facecca check`.";

const contents = ({ people, faces }) => `${count(people, "person")} and ${count(faces, "face")}`;

/** What the gallery holds at this moment, which others may have changed since the screen opened. */
async function currentContents(api) {
  const gallery = (await api.galleries()).find(({ name }) => name === api.gallery);
  return gallery ?? { people: 0, faces: 0 };
}

export function backupSection(api) {
  const status = h("p.problem", { role: "alert" });
  const waiting = h("progress", { hidden: true, "aria-label": "Downloading the backup" });

  function report(problem) {
    if (status.isConnected) fill(status, withCode(problem));
    else toast(withCode(problem), "bad");
  }

  async function download() {
    status.textContent = "";
    waiting.hidden = false;
    try {
      const { name, incomplete } = await askBeforeLeaving(saveBackup(api));
      if (incomplete) report(`Downloaded ${name}, but without some faces. ${DAMAGE_ADVICE}`);
      else toast(`Downloaded ${name}.`);
    } catch (error) {
      report(`No backup was saved. ${explain(error)}`);
    }
    waiting.hidden = true;
  }

  const picker = filePicker({ accept: ".zip" }, ([file]) =>
    whileBusy(choose, () => restore(api, file)),
  );
  const choose = button("Restore", () => picker.click(), { icon: "upload" });

  return section(
    "Backup",
    `One file with the names, metadata and faces in “${api.gallery}”, and no keys. Keep it safe.`,
    [button("Back up", download, { icon: "download" }), choose, picker],
    waiting,
    status,
  );
}

/** Resolves to the saved file's `name`, and whether the backup is `incomplete`. */
async function saveBackup(api) {
  const archive = await api.backup();
  if (!(await isWhole(archive))) throw new Error("The download was cut off. Try again.");
  const download = `facecca-${api.gallery}-${new Date().toLocaleDateString("sv")}.zip`;
  const href = URL.createObjectURL(archive);
  h("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
  return { name: download, incomplete: await lacksFaces(archive) };
}

async function restore(api, file) {
  const before = await currentContents(api);
  const replace = before.people > 0;
  const waiting = h("progress", { hidden: true, "aria-label": "Restoring" });
  const consequence = replace
    ? `The ${contents(before)} now in “${api.gallery}” will be erased for good, and replaced by ` +
      `those in ${file.name}. That brings back anyone who was deleted after the backup was made.`
    : `The people in ${file.name} will be loaded into “${api.gallery}”, which is empty.`;
  await dialog({
    title: replace ? "Replace everyone with this backup?" : "Restore this backup?",
    body: [h("p", {}, consequence), waiting],
    action: replace ? "Erase and restore" : "Restore",
    kind: replace ? "danger" : "primary",
    async submit() {
      waiting.hidden = false;
      const after = await askBeforeLeaving(api.restore(file, { replace }))
        .catch(admitUnknownOutcome)
        .finally(() => (waiting.hidden = true));
      toast(`Restored ${contents(after)}.`);
    },
  });
}

function admitUnknownOutcome(error) {
  if (error.code !== "unreachable" && !(error.code === "proxy" && error.status >= 500)) throw error;
  throw new Error(`${explain(error)} The restore may still have been made: look at People.`);
}

/** Have the browser ask before the page is closed while `work` is under way. */
function askBeforeLeaving(work) {
  const ask = (event) => event.preventDefault();
  addEventListener("beforeunload", ask);
  return work.finally(() => removeEventListener("beforeunload", ask));
}

export function deletionSection(api, deleted) {
  const title = "Delete the gallery";
  if (api.gallery === "default")
    return section(title, "“default” always exists. Its people can be deleted on People.");

  async function ask() {
    const held = contents(await currentContents(api));
    const typed = h("input", { required: true, autocapitalize: "none", autocomplete: "off" });
    await dialog({
      title: `Delete “${api.gallery}”?`,
      body: [
        h("p", {}, `Its ${held} will be erased for good, and its keys will stop working.`),
        field("Type the gallery's name to confirm", typed),
      ],
      action: "Delete",
      kind: "danger",
      async submit() {
        if (typed.value.trim() !== api.gallery) throw new Error("That is not this gallery's name.");
        await api.deleteGallery(api.gallery);
        toast(`Deleted “${api.gallery}”.`);
        deleted(api.gallery);
      },
    });
  }

  const text = `Erase “${api.gallery}” with everyone in it, and revoke its keys.`;
  return section(title, text, button("Delete gallery", ask, { icon: "trash" }));
}
