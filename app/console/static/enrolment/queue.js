// Sends photos to be enrolled, a few at a time.

import { Results } from "./results.js";
import { nextBatch, send } from "./sending.js";

const PARALLEL_REQUESTS = 2;
const STOPPED = { state: "unsent", message: "Stopped before it was sent." };

/**
 * A photo is `{file, path, label, search}`; `search` holds the options for finding its face. Flags:
 * - `alone`: it was chosen by itself, so the user is asked if it has several faces;
 * - `camera`: it is a camera shot;
 * - `typed`: its label was typed, and may be the name of someone who is enrolled under an ID;
 * - `personExists`: its person has been seen in the gallery, so it must not create them again.
 *
 * The events are `change`, `finish`, and `question` for a lone photo that has several faces.
 */
export class Queue extends Results {
  #waiting = [];
  #sending = 0;
  #senders = 0;

  get pending() {
    return this.#waiting.length + this.#sending;
  }

  /** Send photos. One that is already listed under the same name replaces its earlier entry. */
  add(photos) {
    const identity = ({ file, label }) =>
      [file.name, file.size, file.lastModified, label].join("/");
    const keyed = [...Map.groupBy(photos, identity)].flatMap(([key, alike]) =>
      alike.map((photo, index) => ({ ...photo, key: `${key}/${index}`, personExists: false })),
    );
    for (const photo of keyed) {
      photo.outcome = this.listed.get(photo.key)?.outcome;
      // When a folder of one photo is sent again, do not ask again which face is meant.
      if (photo.path && photo.outcome?.state === "enrolled") photo.alone = false;
    }
    this.withdrawn = 0;
    this.retry(keyed);
  }

  /** Send photos again, with `changes` such as another label. */
  retry(photos, changes) {
    for (const photo of photos) {
      this.listed.delete(photo.key);
      this.#waiting.push({ ...photo, ...changes });
    }
    while (this.#senders < PARALLEL_REQUESTS && this.#waiting.length) this.#sendWaiting();
    this.emit("change");
  }

  /** What is on its way still arrives. The rest can be sent later. */
  stop(outcome = STOPPED) {
    for (const photo of this.#waiting.splice(0)) this.#settle(photo, outcome);
    this.emit("change");
  }

  async #sendWaiting() {
    this.#senders++;
    while (this.#waiting.length) {
      const batch = nextBatch(this.#waiting);
      this.#sending += batch.length;
      const outcomes = await send(this.api, batch);
      this.#sending -= batch.length;
      batch.forEach((photo, index) => this.#settle(photo, outcomes[index]));
      const enrolled = outcomes.filter(({ state }) => state === "enrolled");
      this.#noteExisting(new Set(enrolled.map(({ label }) => label)));
      const halt = outcomes.find(({ halts }) => halts);
      if (halt) this.stop({ ...halt, state: "unsent" });
      this.emit("change");
    }
    if (--this.#senders) return;
    this.emit("finish");
    await this.refresh();
  }

  #settle(photo, outcome) {
    // A photo stays unconfirmed until the server answers for it, which gives it a `filename`.
    const inDoubt = photo.outcome?.state === "unconfirmed" && !outcome.filename;
    photo.outcome = inDoubt ? { ...outcome, state: "unconfirmed" } : outcome;
    photo.label = outcome.label ?? photo.label;
    this.listed.set(photo.key, photo);
    if (outcome.code === "person_not_found") this.withdraw(photo);
    if (photo.alone && outcome.code === "multiple_faces") this.emit("question", photo);
  }

  /** From now on, these people's photos must not bring them back if they are deleted. */
  #noteExisting(labels) {
    for (const photo of [...this.#waiting, ...this.settled]) {
      photo.personExists ||= labels.has(photo.label);
    }
  }
}
