// Asks for the key.

import { checkbox, field, form } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { brand, withCode } from "../parts/page.js";

/** `enter` opens the console with a key, or fails. `problem` is why a saved key or a link failed. */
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

  const element = form(
    () => enter(input.value.trim(), remember.input.checked),
    h("h1", {}, "Sign in"),
    field("Key", input, withCode("On the server, `facecca key` prints the owner's key.")),
    remember.element,
    h("button.button.primary", {}, "Open the console"),
  );
  fill(element.querySelector(".problem"), withCode(problem));
  return h("main.sign-in", {}, brand(), h("div.card", {}, element));
}
