// The owner's list of keys, and making and revoking them.

import { button, checkbox, field } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { fill, h } from "../parts/dom.js";
import { toast } from "../parts/toast.js";
import { section } from "./section.js";

const ROLES = { identify: "Identify only", manage: "Manage the gallery" };

const nameOf = (key) => key.name || `Key ${key.id}`;
const day = (time) => new Date(time).toLocaleDateString("en", { dateStyle: "medium" });

export async function keysSection(api) {
  const list = h("ul.keys");
  const make = button("New key", create, { icon: "plus", kind: "primary" });

  async function draw() {
    const keys = (await api.keys()).reverse();
    fill(list, keys.length ? keys.map(row) : h("li.muted", {}, "There is only the owner's key."));
  }

  function row(key) {
    const facts = [ROLES[key.role], key.gallery, key.liveness && "checks liveness"];
    return h(
      "li",
      {},
      h(
        "div",
        {},
        h("strong", {}, h("bdi", {}, nameOf(key))),
        h("p.muted", {}, [...facts.filter(Boolean), `made ${day(key.created)}`].join(" · ")),
      ),
      button("Revoke", () => revoke(key)),
    );
  }

  async function create() {
    const made = await askForKey(api);
    if (!made) return;
    const panel = shownOnce(made, () => {
      panel.remove();
      make.focus();
    });
    list.before(panel);
    panel.querySelector("button").focus();
    await draw();
  }

  async function revoke(key) {
    const revoked = await dialog({
      title: `Revoke ${nameOf(key)}?`,
      body: h("p", {}, "Whatever uses this key stops working at once. This cannot be undone."),
      action: "Revoke",
      kind: "danger",
      submit: () => api.revokeKey(key.id),
    });
    if (revoked) toast(`Revoked ${nameOf(key)}.`);
    await draw();
    if (revoked) make.focus();
  }

  await draw();
  return section("Keys", "Give each kiosk, camera, program or colleague its own.", make, list);
}

/** Resolves to the new key, or to undefined if cancelled. */
async function askForKey(api) {
  const name = h("input", { required: true, maxlength: 128, placeholder: "Front door" });
  const role = h(
    "select",
    {},
    Object.entries(ROLES).map(([value, text]) => new Option(text, value)),
  );
  const gallery = h(
    "select",
    {},
    (await api.galleries()).map(({ name }) => new Option(name)),
  );
  gallery.value = api.gallery;
  const liveness = checkbox("Always check liveness");
  let made;
  await dialog({
    title: "New key",
    body: [
      field("Name", name),
      field("Role", role, "To manage is also to enrol, see, delete, back up and restore people."),
      field("Gallery", gallery),
      liveness.element,
    ],
    action: "Make the key",
    async submit() {
      made = await api.createKey({
        name: name.value.trim(),
        role: role.value,
        gallery: gallery.value,
        liveness: liveness.input.checked,
      });
    },
  });
  return made;
}

/** A new key's secret, which goes when dismissed or when the screen is left. */
function shownOnce(made, dismiss) {
  const secret = h("input.secret", { readonly: true, value: made.key, "aria-label": "Key" });
  const outcome = h("span", { role: "status" });

  // Unlike `navigator.clipboard`, this also works on a local network without HTTPS.
  function copy() {
    secret.select();
    const copied = document.execCommand("copy");
    outcome.textContent = copied ? "Copied." : "The browser would not copy it. Copy it by hand.";
  }

  return h(
    "div.new-key",
    {},
    h("p", {}, "Copy the key for ", h("strong", {}, nameOf(made)), " now. It is shown only once."),
    secret,
    h(
      "div.actions",
      {},
      button("Copy", copy, { icon: "copy", kind: "primary" }),
      button("Done", dismiss),
      outcome,
    ),
  );
}
