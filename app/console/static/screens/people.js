// Everyone in the gallery, a page at a time. The server does the searching.

import { afterTyping, button, linkButton } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { icon } from "../parts/icons.js";
import { displayName } from "../parts/names.js";
import { emptyState, firstSteps, heading } from "../parts/page.js";
import { latestOnly } from "../parts/tasks.js";
import { faceThumbnail } from "../parts/thumbnail.js";
import { address, remember } from "../route.js";
import { count, number } from "../words.js";

const PAGE = 60;

export async function peopleScreen({ api, options, signal }) {
  const { total: everyone } = await api.people({ limit: 0 });
  if (!everyone) return h("div", {}, heading("People", "This gallery is empty."), firstSteps());

  // The cursors of the pages up to this one. Unlike offsets, they skip nobody after a deletion.
  let trail = [];
  let nextCursor;
  const nextLoad = latestOnly(signal);
  const results = h("div");
  const range = h("span.muted", { role: "status" });
  const turn = (text, icon, wanted) => button(text, () => load(wanted()), { icon, iconOnly: true });
  const previous = turn("Previous page", "back", () => trail.slice(0, -1));
  const next = turn("Next page", "next", () => [...trail, nextCursor]);
  const search = h("input", {
    type: "search",
    value: options.search,
    placeholder: "Name or metadata",
    "aria-label": "Search by name or metadata",
    oninput: afterTyping(() => load([])),
  });

  async function load(wanted) {
    const [current, text] = [nextLoad(), search.value.trim()];
    const query = { search: text, cursor: wanted.at(-1), limit: PAGE };
    const { people, total, next_cursor } = await api.people(query);
    if (current.aborted) return;
    if (wanted.length && !people.length) return load(wanted.slice(0, -1));
    [trail, nextCursor] = [wanted, next_cursor];
    remember("people", { search: text, pages: trail.join(".") });
    const last = nextCursor ? Math.min((trail.length + 1) * PAGE, total - 1) : total;
    range.textContent = total
      ? `${number(last - people.length + 1)}–${number(last)} of ${number(total)}`
      : "";
    previous.disabled = !trail.length;
    next.disabled = !nextCursor;
    previous.hidden = next.hidden = previous.disabled && next.disabled;
    fill(
      results,
      total
        ? h(
            "ul.tiles",
            {},
            people.map((person) => tile(api, person)),
          )
        : emptyState("search", "Nobody found", `No name or metadata holds “${text}”.`),
    );
    scrollTo(0, 0);
  }

  await load(options.pages?.split(".") ?? []);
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

function tile(api, person) {
  const { label, faces, face_id } = person;
  const name = displayName(person);
  // A line may break after an underscore, as it would at the space that this often stands for.
  const words = name.split(/(?<=_)/).map((word) => [word, h("wbr")]);
  return h(
    "li",
    {},
    h(
      "a.tile",
      { href: address("person", { label }) },
      faceThumbnail(api, face_id),
      h(
        "div",
        {},
        h("bdi", {}, words),
        name !== label && h("small.muted", { dir: "auto" }, label),
        h("small.muted", {}, count(faces, "face")),
      ),
    ),
  );
}
