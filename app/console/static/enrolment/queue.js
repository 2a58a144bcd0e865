// Sends photos to be enrolled, a few at a time.

import { Results } from "./results.js";
import { nextBatch, send } from "./sending.js";

const LANES = 2;
const STOPPED = { state: "unsent", message: "Stopped before it was sent." };

/**
 * A photo is `{file, path, label, search}`; `search` holds the options for finding its face. It may
 * also be `alone`, from the `camera`, or have a `typed` name that is yet to be looked up.
 *
 * The events are `change`, `finish`, and `question` for a lone photo that has several faces.
 */
export class Queue extends Results {
  #waiting = [];
  #sending = 0;
  #lanes = 0;

  get pending() {
    return this.#waiting.length + this.#sending;
  }

  /** A photo that is already listed takes the place of its earlier self. */
  add(photos) {
    const identity = ({ file, label }) =>
      [file.name, file.size, file.lastModified, label].join("/");
    const keyed = [...Map.groupBy(photos, identity)].flatMap(([key, alike]) =>
      alike.map((photo, index) => ({ ...photo, key: `${key}/${index}`, personExists: false })),
    );
    for (const photo of keyed) {
      photo.outcome = this.listed.get(photo.key)?.outcome;
      // The face in a folder's only photo has been chosen before.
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
    while (this.#lanes < LANES && this.#waiting.length) this.#drain();
    this.emit("change");
  }

  /** What is on its way still arrives. The rest can be sent later. */
  stop(outcome = STOPPED) {
    for (const photo of this.#waiting.splice(0)) this.#settle(photo, outcome);
    this.emit("change");
  }

  async #drain() {
    this.#lanes++;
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
    if (--this.#lanes) return;
    this.emit("finish");
    await this.refresh();
  }

  #settle(photo, outcome) {
    // Only the server's word on a photo ends the doubt over whether it was stored.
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
