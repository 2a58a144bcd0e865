// An enrolment's progress, the faces that it added, and every photo that needs a look.

import { button } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { longList } from "../parts/page.js";
import { faceThumbnail } from "../parts/thumbnail.js";
import { address } from "../route.js";
import { count, number } from "../words.js";
import { otherPerson } from "./results.js";
import { rowContent } from "./rows.js";
import { sendTheRest } from "./send-rest.js";

// The report's lists, in order. A row whose face has been moved stays in the list that it was in.
const LISTS = [
  {
    title: "Warnings",
    text: "These are enrolled, but may be wrong.",
    photos: (queue) => [...queue.doubtful, ...movedFrom(queue, "enrolled")],
  },
  {
    title: "Not confirmed",
    text: "No answer came, so these may have been stored. Sending them again adds none twice.",
    photos: (queue) => queue.inState("unconfirmed"),
  },
  { title: "Not enrolled", photos: (queue) => queue.inState("rejected") },
  { title: "Not sent", photos: (queue) => queue.inState("unsent") },
  {
    title: "Under another name",
    text: "Nothing was added for these.",
    photos: (queue) => [...queue.inState("elsewhere"), ...movedFrom(queue, "elsewhere")],
  },
];

const movedFrom = (queue, state) =>
  queue.settled.filter(({ outcome }) => outcome.movedFrom === state);

const repeats = (queue) => queue.inState("enrolled").filter(({ outcome }) => outcome.duplicate);

export const headline = (queue) =>
  `${count(queue.inState("enrolled").length - repeats(queue).length, "face")} enrolled`;

/** The counts of whatever did not simply get enrolled, each in words. */
export function exceptions(queue) {
  const some = ({ length }, what) => length && `${number(length)} ${what}`;
  return [
    queue.doubtful.length && count(queue.doubtful.length, "warning"),
    some(queue.inState("unconfirmed"), "not confirmed"),
    some(queue.inState("rejected"), "not enrolled"),
    some(queue.inState("unsent"), "not sent"),
    some(repeats(queue), "already there"),
    some(queue.inState("elsewhere"), "under another name"),
  ].filter(Boolean);
}

export function report(queue, signal) {
  const title = h("h2");
  const summary = h("p.muted", { role: "status" });
  const withdrawn = h("p.caution", { role: "status" });
  const progress = h("progress", { "aria-label": "Photos done" });
  const newest = h("div.strip");
  const stop = button("Stop", () => queue.stop());
  const resume = button("Send the rest", () => sendTheRest(queue), { kind: "primary" });
  const clear = button("Clear", () => queue.clear(), { kind: "quiet" });
  const lists = LISTS.map((each) => list(queue, each));
  const element = h(
    "section.card.report",
    { "aria-label": "Enrolment" },
    h("header", {}, h("div", {}, title, summary), h("div.actions", {}, stop, resume, clear)),
    progress,
    withdrawn,
    newest,
    lists.map((each) => each.element),
  );
  const drawNewest = whenChanged(
    () => queue.newest.flatMap(({ label, outcome }) => [queue.nameOf(label), outcome.face_id]),
    () =>
      fill(
        newest,
        queue.newest.map((photo) => added(queue, photo.outcome)),
      ),
  );

  function draw() {
    const { pending } = queue;
    const done = queue.listed.size;
    element.hidden = done + pending + queue.withdrawn === 0;
    title.textContent = pending
      ? `Enrolling: ${number(done)} of ${number(done + pending)}`
      : headline(queue);
    summary.textContent = [
      pending ? "It goes on while you use other screens" : count(done, "photo"),
      ...exceptions(queue),
    ].join(" · ");
    withdrawn.hidden = !queue.withdrawn;
    withdrawn.textContent =
      `${count(queue.withdrawn, "photo")} left this list: the person or the face has since ` +
      "been deleted, renamed, merged or moved.";
    Object.assign(progress, { max: done + pending || 1, value: done, hidden: !pending });
    stop.hidden = !pending;
    clear.hidden = Boolean(pending);
    resume.hidden = pending || !queue.unfinished.length;
    // Thumbnails wait for the end: fetching them now would slow the enrolment down.
    newest.hidden = Boolean(pending);
    if (!pending) drawNewest();
    for (const each of lists) each.draw();
  }

  queue.addEventListener("change", draw, { signal });
  draw();
  return element;
}

const added = (queue, { label, face_id }) =>
  h(
    "a",
    { href: address("person", { label }) },
    faceThumbnail(queue.api, face_id),
    h("bdi", {}, queue.nameOf(label)),
  );

function list(queue, { title, text, photos }) {
  const painters = new WeakMap();
  function row(photo) {
    const item = h("li", { tabindex: -1 });
    const facts = () => [photo.outcome, ...[photo.label, otherPerson(photo)].map(queue.nameOf)];
    const paint = () => {
      if (item.contains(document.activeElement)) item.focus({ preventScroll: true });
      fill(item, rowContent(queue, photo));
    };
    painters.set(item, whenChanged(facts, paint));
    return item;
  }
  function inOrder() {
    const wanted = new Set(photos(queue));
    return queue.settled.filter((photo) => wanted.has(photo));
  }
  const rows = longList(inOrder, row);
  const element = h(
    "section",
    {},
    h("h3", {}, title),
    text && h("p.muted", {}, text),
    rows.element,
  );

  function draw() {
    rows.draw();
    const items = element.querySelectorAll("li");
    for (const item of items) painters.get(item)();
    element.hidden = !items.length;
  }
  return { element, draw };
}

/** Runs `paint` only if the list of `facts` has changed, so that pictures and the focus stay. */
function whenChanged(facts, paint) {
  let painted = [];
  return () => {
    const now = facts();
    if (now.length !== painted.length || now.some((fact, index) => fact !== painted[index]))
      paint();
    painted = now;
  };
}
