// Turns this device into a kiosk.

import { openCamera } from "../parts/camera.js";
import { checkbox, field, form } from "../parts/controls.js";
import { h } from "../parts/dom.js";
import { icon } from "../parts/icons.js";
import { heading } from "../parts/page.js";
import { becomeKiosk } from "../session.js";

const ABOUT_THE_KEY = {
  owner: "This device gets a key of its own, which can only identify. You are signed out of it.",
  manage:
    "Your key stays on this device, and it can change the gallery. " +
    "In a public place, use a key from the owner that can only identify.",
  identify: "Your key stays on this device. It can only identify.",
};

export async function kioskScreen({ api, key, me }) {
  const name = h("input", { value: "Kiosk", required: true, maxlength: 128 });
  const check = checkbox("Check liveness, so that a printed photo is not greeted", true);
  check.input.disabled = me.liveness;

  async function start() {
    await tryCamera();
    const liveness = check.input.checked;
    const wanted = { role: "identify", gallery: api.gallery, name: name.value.trim(), liveness };
    const own = me.role === "owner" ? await api.createKey(wanted) : { key, id: me.id };
    becomeKiosk(own.key, own.id, { liveness });
  }

  const fact = (iconName, text) => h("li.beside", {}, icon(iconName), h("span", {}, text));
  return h(
    "div",
    {},
    heading("Kiosk", "Leave this device to greet people by name."),
    h(
      "section.card.kiosk-setup",
      {},
      h(
        "ul.stack",
        {},
        fact("kiosk", "It fills the screen, and comes back by itself after a reload or a restart."),
        fact("data", ABOUT_THE_KEY[me.role]),
        fact("leave", "To end it, press and hold the screen for three seconds, or press Tab."),
      ),
      form(
        start,
        me.role === "owner" && field("Name", name, "Its key is listed under this name."),
        check.element,
        me.liveness && h("small.muted", {}, "This key always checks liveness."),
        h("div.actions", {}, h("button.button.primary", {}, "Start the kiosk")),
      ),
    ),
  );
}

/** A missing or blocked camera is better told now, while its user is still signed in. */
async function tryCamera() {
  const trial = new AbortController();
  await openCamera(trial.signal).finally(() => trial.abort());
}
