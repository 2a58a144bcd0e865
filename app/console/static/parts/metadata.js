// A person's metadata: shown, edited, and chosen between in a merge. A value is any JSON.

import { exactNumbers } from "../api.js";
import { button } from "./controls.js";
import { dialog } from "./dialog.js";
import { h } from "./dom.js";
import { distinctName } from "./names.js";
import { toast } from "./toast.js";

const isText = (value) => typeof value === "string";
const asText = (value) => (isText(value) ? value : JSON.stringify(value));

export function metadataList(metadata) {
  const entries = Object.entries(metadata);
  const entry = ([name, value]) =>
    h("li", {}, h("span.muted", {}, name), h("bdi", {}, asText(value)));
  return (
    entries.length > 0 && h("ul.card.metadata", { "aria-label": "Metadata" }, entries.map(entry))
  );
}

/** Resolves to whether the person's metadata was saved. */
export async function editMetadata(api, label) {
  const person = await api.person(label);
  const list = h("ul.entries");
  const readers = new Map();
  let edited;

  function add([name, value]) {
    const { element, read } = entryEditor(name, value, () => {
      readers.delete(element);
      element.remove();
      more.focus();
    });
    readers.set(element, read);
    return list.appendChild(element);
  }

  function check() {
    const entries = [...readers.values()].map((read) => read()).filter(Boolean);
    const names = entries.map(([name]) => name);
    const twice = names.find((name, index) => names.indexOf(name) !== index);
    if (twice !== undefined) throw new Error(`There are two entries called “${twice}”.`);
    edited = Object.fromEntries(entries);
  }

  const addBlank = () => add(["", ""]).querySelector("input").focus();
  const more = button("Add an entry", addBlank, { icon: "plus" });
  const stored = Object.entries(person.metadata);
  (stored.length ? stored : [["", ""]]).forEach(add);
  const saved = await dialog({
    title: `Metadata of ${distinctName(person)}`,
    body: [
      h(
        "p.muted",
        {},
        "Any key that identifies people sees this. Choose JSON for a number, a list, true or false.",
      ),
      list,
      h("div", {}, more),
    ],
    action: "Save",
    check,
    submit: () => api.changePerson(label, { metadata: edited }),
  });
  if (saved) toast("Saved the metadata.");
  return saved;
}

/** `read` gives the entry as `[name, value]`, or null if it is blank. */
function entryEditor(name, value, remove) {
  const text = asText(value);
  const nameBox = h("input", { value: name, placeholder: "Entry", "aria-label": "Entry" });
  // A one-line box would drop the line breaks.
  const valueBox = h(/[\r\n]/.test(text) ? "textarea" : "input", {
    placeholder: "Value",
    "aria-label": "Value",
    dir: "auto",
  });
  valueBox.value = text;
  const untouched = valueBox.value;
  const kind = h(
    "select",
    { "aria-label": "Kind of value" },
    h("option", { value: "text" }, "Text"),
    h("option", { value: "json", selected: !isText(value) }, "JSON"),
  );

  function read() {
    const newName = nameBox.value === name ? name : nameBox.value.trim();
    const typed = valueBox.value === untouched ? text : valueBox.value;
    if (!newName && !typed) return null;
    if (!newName) throw new Error(`Say what “${typed}” is, in the box before it.`);
    try {
      return [newName, kind.value === "text" ? typed : JSON.parse(typed, exactNumbers)];
    } catch {
      throw new Error(`“${newName}” is not a number or JSON. Correct it, or make it Text.`);
    }
  }

  const drop = button("Remove this entry", remove, {
    icon: "trash",
    kind: "quiet",
    iconOnly: true,
  });
  return { element: h("li", {}, nameBox, kind, valueBox, drop), read };
}

/** A question for each entry on which two people differ, or null. `read` gives the merged whole. */
export function metadataChoice(gone, kept) {
  const differs = (name) =>
    Object.hasOwn(gone.metadata, name) &&
    JSON.stringify(gone.metadata[name]) !== JSON.stringify(kept.metadata[name]);
  const questions = Object.keys(kept.metadata)
    .filter(differs)
    .map((name, index) => {
      const option = (person) =>
        h(
          "label",
          {},
          h("input", { type: "radio", name: `entry-${index}`, required: true }),
          h("bdi", {}, asText(person.metadata[name])),
          h("small.muted", {}, "from ", h("bdi", {}, person.label)),
        );
      const element = h("fieldset.choice", {}, h("legend", {}, name), [kept, gone].map(option));
      const chosen = () => (element.elements[0].checked ? kept : gone);
      return { element, read: () => [name, chosen().metadata[name]] };
    });
  if (!questions.length) return null;
  return {
    element: [
      h("p", {}, "Their metadata differs. Choose what to keep; every other entry stays."),
      questions.map(({ element }) => element),
    ],
    read: () => ({
      ...gone.metadata,
      ...kept.metadata,
      ...Object.fromEntries(questions.map(({ read }) => read())),
    }),
  };
}
