// The kiosk: the whole screen, with the camera's picture, one message and no controls in view.

import { button } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { fill, h } from "../parts/dom.js";
import { remember } from "../route.js";
import { signOut } from "../session.js";
import { caution, Greeter } from "./greeter.js";
import { watch } from "./watch.js";

const HOLD_TO_END_MS = 3000;
const QUESTION_MS = 15000;
const REVOKED = caution(
  "This kiosk has been switched off",
  "Its key was revoked, or its gallery was deleted.",
);

export function kiosk(key, { liveness }, signal) {
  const picture = h("div.kiosk-picture");
  const message = h("div.kiosk-message", { role: "status" });
  const end = h("div.kiosk-end", {}, button("End the kiosk", askToEnd));
  const element = h("main.kiosk", {}, picture, message, end);

  // A message that has not changed is left alone, or a screen reader would say it again.
  let shown;
  function show(wanted) {
    if (shown === JSON.stringify(wanted)) return;
    shown = JSON.stringify(wanted);
    const { title, name, text, tone = "plain" } = wanted;
    element.dataset.tone = tone;
    fill(message, h("h1", {}, title, name && [" ", h("bdi", {}, name)]), text && h("p", {}, text));
  }

  const greeter = new Greeter(show);
  greeter.say({ title: "Starting…" });
  const showVideo = (video) => fill(picture, video);
  watch({ key, options: { liveness }, greeter, showVideo, signal }).then(() => {
    greeter.say(REVOKED);
    fill(picture);
    end.remove();
    message.append(button("Sign in", signOut));
  });

  document.title = "Kiosk · facecca";
  remember("kiosk");
  keepScreen(signal);
  onLongPress(element, askToEnd);
  return element;
}

/** Fill the screen and keep it awake. A browser may refuse either, and the kiosk works without. */
function keepScreen(signal) {
  const ignore = () => {};
  const fillScreen = () => document.documentElement.requestFullscreen?.().catch(ignore);
  const stayAwake = () => navigator.wakeLock?.request().catch(ignore);
  // Full screen needs a touch or a click, and the wake lock ends whenever the tab is hidden.
  addEventListener("click", fillScreen, { signal });
  document.addEventListener("visibilitychange", stayAwake, { signal });
  if (navigator.userActivation.isActive) fillScreen();
  stayAwake();
}

function onLongPress(element, act) {
  let timer;
  const release = () => clearTimeout(timer);
  element.onpointerdown = () => {
    release();
    timer = setTimeout(act, HOLD_TO_END_MS);
  };
  element.onpointerup = element.onpointercancel = element.onpointerleave = release;
  element.oncontextmenu = (event) => event.preventDefault();
}

/** The question goes by itself, so that a passer-by cannot leave the kiosk covered. */
async function askToEnd() {
  const timer = setTimeout(() => document.querySelector("dialog").close(), QUESTION_MS);
  const accepted = await dialog({
    title: "End the kiosk?",
    body: h("p", {}, "This signs the device out. Starting the kiosk again needs a key."),
    action: "End and sign out",
    kind: "danger",
  });
  clearTimeout(timer);
  document.activeElement.blur(); // or the button that has the focus would stay in view
  if (accepted) signOut();
}
