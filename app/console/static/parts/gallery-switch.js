// The list of galleries in the frame, and the owner's button that makes another.

import { button, field } from "./controls.js";
import { dialog } from "./dialog.js";
import { h } from "./dom.js";

/** Gives the `element`, and `remove` for a gallery that has been deleted. */
export function gallerySwitch(api, galleries, mayCreate, switchTo) {
  const select = h(
    "select",
    { "aria-label": "Gallery", onchange: () => switchTo(select.value) },
    galleries.map(({ name }) => h("option", { selected: name === api.gallery }, name)),
  );

  const optionFor = (name) => [...select.options].find(({ value }) => value === name);

  function choose(name) {
    select.value = name;
    switchTo(name);
  }

  function remove(name) {
    optionFor(name).remove();
    choose("default");
  }

  function create() {
    const name = h("input", { required: true, maxlength: 64, autocapitalize: "none" });
    return dialog({
      title: "New gallery",
      body: [
        h("p", {}, "A gallery has its own people and its own model."),
        field("Name", name, "Lower-case letters, digits, - and _"),
      ],
      action: "Create",
      async submit() {
        const wanted = name.value.trim();
        if (optionFor(wanted)) throw new Error("There is already a gallery with that name.");
        select.add(new Option((await api.createGallery(wanted)).name));
        choose(wanted);
      },
    });
  }

  const element = h(
    "div.galleries",
    {},
    h("span.caption", { "aria-hidden": "true" }, "Gallery"),
    select,
    mayCreate && button("New gallery", create, { icon: "plus", iconOnly: true }),
  );
  return { element, remove };
}
