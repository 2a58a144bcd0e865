// Keeps an enrolment going while the user is on other screens, and tells them how it ended.

import { linkButton } from "../parts/controls.js";
import { lastingToast, toast } from "../parts/toast.js";
import { address } from "../route.js";
import { count, explain } from "../words.js";
import { Queue } from "./queue.js";
import { exceptions, headline } from "./report.js";

const CHECK_EVERY_MS = 3000;

const enrolments = new Map(); // by gallery

/** The gallery's queue, brought up to date. `signal` aborts when its screen is left. */
export async function openQueue(api, signal) {
  if (!enrolments.has(api.gallery)) enrolments.set(api.gallery, start(api));
  const enrolment = enrolments.get(api.gallery);
  const { queue } = enrolment;
  enrolment.screen = signal;
  enrolment.notice?.remove();
  signal.addEventListener("abort", () => {
    const allWell = queue.inState("enrolled").length === queue.listed.size;
    if (!queue.pending && allWell && !queue.doubtful.length) queue.clear();
  });
  await queue.refresh();
  return queue;
}

function start(api) {
  const queue = new Queue(api);
  const enrolment = { queue };
  const life = new AbortController();
  const { signal } = life;
  const onfinish = () => enrolment.screen.aborted && (enrolment.notice = announce(queue));
  const onleave = (event) => (queue.pending || queue.unfinished.length) && event.preventDefault();
  queue.addEventListener("finish", onfinish, { signal });
  addEventListener("beforeunload", onleave, { signal });
  followGallery(queue, signal);
  // A kiosk must show no notices, and must be able to reload with nobody there.
  addEventListener("kioskstarted", () => {
    life.abort();
    enrolment.notice?.remove();
  });
  return enrolment;
}

function announce(queue) {
  const { gallery } = queue.api;
  const subject = gallery === "default" ? "Enrolling" : `Enrolling into ${gallery}`;
  const { unfinished } = queue;
  if (!unfinished.length) {
    return toast(`${subject} is done: ${[headline(queue), ...exceptions(queue)].join(", ")}.`);
  }
  const left = count(unfinished.length, "photo");
  return lastingToast(
    `${subject} stopped with ${left} to go. ${explain(unfinished.at(-1).outcome)}`,
    linkButton("Show", address("enrol")),
  );
}

/** Any screen, tab or user may change the gallery while there are photos in the list. */
function followGallery(queue, signal) {
  let seen;
  async function check() {
    if (document.hidden || queue.pending || !queue.listed.size) return;
    const galleries = await queue.api.galleries().catch(() => null);
    if (!galleries) return;
    const { version = null } = galleries.find(({ name }) => name === queue.api.gallery) ?? {};
    if (version === seen) return;
    seen = version;
    await queue.refresh();
  }
  const timer = setInterval(check, CHECK_EVERY_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  document.addEventListener("visibilitychange", check, { signal });
}
