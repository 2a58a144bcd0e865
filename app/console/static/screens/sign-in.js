// Asks for the key.

import { checkbox, field, form } from "../parts/controls.js";
import { h } from "../parts/dom.js";
import { brand, withCode } from "../parts/page.js";
import { saveKey } from "../session.js";

/** `enter` opens the console with a key, or fails. `problem` is why the saved one would not do. */
export function signIn(enter, problem = "") {
  const input = h("input", {
    type: "password",
    required: true,
    autofocus: true,
    autocomplete: "current-password",
    pattern: String.raw`\s*[!-~]+\s*`,
    title: "A key has no spaces or accents.",
  });
  const remember = checkbox("Stay signed in on this device");

  async function submit() {
    const key = input.value.trim();
    await enter(key);
    saveKey(key, remember.input.checked);
  }

  const element = form(
    submit,
    h("h1", {}, "Sign in"),
    field("Key", input, withCode("On the server, `facecca key` prints the owner's key.")),
    remember.element,
    h("button.button.primary", {}, "Open the console"),
  );
  element.querySelector(".problem").textContent = problem;
  return h("main.sign-in", {}, brand(), h("div.card", {}, element));
}
