// Carries on with an enrolment that stopped.

import { checkbox } from "../parts/controls.js";
import { dialog } from "../parts/dialog.js";
import { h } from "../parts/dom.js";

/**
 * Someone who is not in the gallery is either new, or was deleted before this page saw them there.
 * The server keeps no trace of a deleted person, so only the user can tell which.
 */
export async function sendTheRest(queue) {
  await queue.compareWithGallery();
  const absent = Map.groupBy(queue.withoutPerson(queue.unfinished), ({ label }) => label);
  const people = [...absent]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([label, photos]) => ({ photos, ...checkbox(h("bdi", {}, label), true) }));
  const question = {
    title: "Enrol these as new people?",
    body: [
      h("p", {}, "They are not in the gallery. Untick anyone who has been deleted on purpose."),
      h(
        "div.scrolling",
        {},
        people.map(({ element }) => element),
      ),
    ],
    action: "Enrol",
  };
  if (people.length && !(await dialog(question))) return;
  const unwanted = people.filter(({ input }) => !input.checked).flatMap(({ photos }) => photos);
  for (const photo of unwanted) queue.withdraw(photo);
  queue.retry(queue.unfinished);
}
