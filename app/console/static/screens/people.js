// Everyone in the gallery, a page at a time. The server does the searching.

import { afterTyping, button, linkButton } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { icon } from "../parts/icons.js";
import { emptyState, firstSteps, heading } from "../parts/page.js";
import { faceThumbnail } from "../parts/thumbnail.js";
import { address, remember } from "../route.js";
import { count, number } from "../words.js";

const PAGE = 60;

export async function peopleScreen({ api, options, signal }) {
  const { total: everyone } = await api.people({ limit: 0 });
  if (!everyone) return h("div", {}, heading("People", "This gallery is empty."), firstSteps());

  let page = 0;
  let asked = 0;
  const results = h("div");
  const range = h("span.muted", { role: "status" });
  const previous = button("Previous page", () => load(page - 1), { icon: "back", iconOnly: true });
  const next = button("Next page", () => load(page + 1), { icon: "next", iconOnly: true });
  const search = h("input", {
    type: "search",
    value: options.search,
    placeholder: "Search by name",
    "aria-label": "Search by name",
    oninput: afterTyping(() => load(0)),
  });

  async function load(wanted) {
    const [ticket, text, offset] = [++asked, search.value.trim(), wanted * PAGE];
    const { people, total } = await api.people({ search: text, offset, limit: PAGE });
    if (signal.aborted || ticket !== asked) return;
    if (wanted > 0 && !people.length) return load(0);
    page = wanted;
    remember("people", { search: text, page: page && page + 1 });
    range.textContent = total
      ? `${number(offset + 1)}–${number(offset + people.length)} of ${number(total)}`
      : "";
    previous.disabled = page === 0;
    next.disabled = offset + PAGE >= total;
    previous.hidden = next.hidden = total <= PAGE;
    fill(
      results,
      total
        ? h(
            "ul.tiles",
            {},
            people.map((person) => tile(api, person)),
          )
        : emptyState("search", "Nobody found", `No name holds “${text}”.`),
    );
    scrollTo(0, 0);
  }

  await load(Math.max(parseInt(options.page) - 1 || 0, 0));
  return h(
    "div",
    {},
    heading(
      "People",
      `${count(everyone, "person")} in this gallery.`,
      linkButton("Enrol someone", address("enrol"), { icon: "plus", kind: "primary" }),
    ),
    h("div.toolbar", {}, h("div.search", {}, icon("search"), search), range, previous, next),
    results,
  );
}

function tile(api, { label, faces, face_id }) {
  return h(
    "li",
    {},
    h(
      "a.tile",
      { href: address("person", { label }), title: label },
      faceThumbnail(api, face_id),
      h("div", {}, h("bdi", {}, label), h("small.muted", {}, count(faces, "face"))),
    ),
  );
}
