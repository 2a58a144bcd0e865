// Buttons and fields.

import { explain } from "../words.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { distinctName, labelFor } from "./names.js";

const TYPING_PAUSE_MS = 150;
let lists = 0;

/** Run `work` unless the element is at it already. Disabling it would lose the keyboard's place. */
export async function whileBusy(element, work) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await work();
  } finally {
    element.ariaBusy = null;
  }
}

/** `kind` is primary, danger or quiet. With `iconOnly` the text is a tooltip and a spoken name. */
export function button(text, work, { icon: name, kind, iconOnly, disabled } = {}) {
  const label = iconOnly && text;
  const onclick = () => whileBusy(element, work);
  const element = h(
    "button.button",
    { type: "button", class: kind, title: label, "aria-label": label, disabled, onclick },
    name && icon(name),
    !iconOnly && h("span", {}, text),
  );
  return element;
}

export function linkButton(text, href, { icon: name, kind } = {}) {
  return h("a.button", { href, class: kind }, name && icon(name), text);
}

/** A form that shows its own failure, and keeps what was typed. */
export function form(submit, ...children) {
  const problem = h("p.problem", { role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    problem.textContent = "";
    await whileBusy(element, submit).catch((error) => (problem.textContent = explain(error)));
  }
  const element = h("form", { onsubmit }, children, problem);
  return element;
}

export function field(text, control, hint) {
  return h(
    "div.field",
    {},
    h("label", {}, h("span", {}, text), control),
    hint && h("small.muted", {}, hint),
  );
}

export function checkbox(text, checked) {
  const input = h("input", { type: "checkbox", checked });
  return { input, element: h("label.checkbox", {}, input, text) };
}

/** A listener for `input` that waits for a pause in the typing. */
export function afterTyping(work) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, TYPING_PAUSE_MS);
  };
}

/**
 * A box for a person's name, which suggests enrolled ones as the server finds them. Read it with
 * `await label()`, since the name typed may be that of someone who is enrolled under an ID.
 */
export function nameInput(api, attributes) {
  const list = h("datalist", { id: `names-${lists++}` });
  const oninput = afterTyping(async () => {
    const search = input.value.trim();
    const { people } = await api.people({ search, limit: 8 });
    if (search !== input.value.trim()) return;
    fill(
      list,
      people.map((person) => h("option", { value: person.label }, distinctName(person))),
    );
  });
  const input = h("input", {
    list: list.id,
    required: true,
    autocomplete: "off",
    spellcheck: "false",
    dir: "auto",
    oninput,
    ...attributes,
  });
  return { input, element: [input, list], label: () => labelFor(api, input.value) };
}
