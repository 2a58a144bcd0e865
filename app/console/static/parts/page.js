// Pieces that several screens are made of.

import { address } from "../route.js";
import { button, linkButton } from "./controls.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

const ROWS_AT_ONCE = 30;

export const brand = () =>
  h("div.brand", {}, h("img", { src: "console/logo.svg", alt: "" }), "facecca");

export const personLink = (label, name = label) =>
  h("a", { href: address("person", { label }) }, h("bdi", {}, name));

/** Text in which `backticks` mark commands. */
export const withCode = (text) =>
  text.split("`").map((piece, index) => (index % 2 ? h("code", {}, piece) : piece));

export const spinner = (text = "Loading…") => h("p.spinner.muted", { role: "status" }, text);

export function heading(title, subtitle, ...actions) {
  return h(
    "header.heading",
    {},
    h("div", {}, h("h1", {}, title), h("p.muted", {}, subtitle)),
    h("div.actions", {}, actions),
  );
}

export function emptyState(iconName, title, text, ...rest) {
  return h(
    "section.empty",
    {},
    h("div.badge", {}, icon(iconName)),
    h("h2", {}, title),
    h("p.muted", {}, text),
    rest,
  );
}

export function firstSteps() {
  const step = (title, text) => h("li", {}, h("strong", {}, title), h("span.muted", {}, text));
  return emptyState(
    "enrol",
    "Nobody is enrolled yet",
    "Start by adding someone.",
    h(
      "ol.steps",
      {},
      step("Enrol someone", "Give a name and a few photos, or use the camera."),
      step("Identify", "Show a new photo. A stranger stays unknown."),
      step("Correct it", "Name a face that it missed, and it learns at once."),
    ),
    linkButton("Enrol the first person", address("enrol"), { icon: "plus", kind: "primary" }),
  );
}

/** A list that draws only its first rows, until asked for more. Call `draw` after a change. */
export function longList(items, row) {
  const list = h("ul.rows");
  const rows = new WeakMap();
  let limit = ROWS_AT_ONCE;
  const more = button("Show more", () => {
    limit += ROWS_AT_ONCE;
    draw();
  });

  // Rows that stay are left where they are, so that they keep the focus.
  function draw() {
    const all = items();
    const wanted = all.slice(0, limit).map((item) => {
      if (!rows.has(item)) rows.set(item, row(item));
      return rows.get(item);
    });
    for (const old of [...list.children]) if (!wanted.includes(old)) old.remove();
    list.append(...wanted.filter((each) => !each.parentNode));
    more.hidden = all.length <= limit;
  }

  draw();
  return { element: h("div.long-list", {}, list, more), draw };
}
