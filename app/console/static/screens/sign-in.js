// Asks for the key, or says why the saved one could not be tried.

import { button, checkbox, field, form } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { brand, withCode } from "../parts/page.js";
import { signOut } from "../session.js";
import { explain } from "../words.js";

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
  return page(element);
}

/** The saved key is kept when the server fails, so the form would wrongly suggest a sign-out. */
export function cannotOpen(error, retry) {
  return page(
    h("h1", {}, "The console cannot open"),
    h("p.problem", { role: "alert" }, explain(error)),
    button("Try again", () => retry(), { kind: "primary" }),
    button("Sign out", signOut),
  );
}

const page = (...content) => h("main.sign-in", {}, brand(), h("div.card", {}, content));
