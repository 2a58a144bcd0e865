// What became of the photos that were sent, kept true as the gallery changes.

import { displayName } from "../parts/names.js";

const NEWEST_SHOWN = 12;
const EVERYBODY = { limit: 100_000 };

/** The other person who has a photo's very face, or whom it resembles. */
export const otherPerson = ({ outcome }) => outcome.stored_as?.[0]?.label ?? outcome.resembles;

/** The stored face that a photo's row is about, as `{label, face_id}`, if there is one. */
export const storedFace = ({ outcome }) => (outcome.face_id ? outcome : outcome.stored_as?.[0]);

/** The list that the report shows. queue.js describes a photo. */
export class Results extends EventTarget {
  /** How many photos left the list because the gallery changed. */
  withdrawn = 0;
  /** The photos that have an outcome, by their `key`. */
  listed = new Map();
  #names = new Map();

  constructor(api) {
    super();
    this.api = api;
  }

  /** The photos that have an `outcome`, which sending.js describes. */
  get settled() {
    return [...this.listed.values()];
  }

  get unfinished() {
    return this.inState("unconfirmed", "unsent");
  }

  /** Enrolled, but with a warning. */
  get doubtful() {
    return this.inState("enrolled").filter((photo) => photo.outcome.warning || otherPerson(photo));
  }

  get newest() {
    return this.inState("enrolled").slice(-NEWEST_SHOWN);
  }

  inState = (...states) => this.settled.filter(({ outcome }) => states.includes(outcome.state));

  nameOf = (label) => this.#names.get(label) ?? label;

  /** Those of `photos` whose person was not in the gallery at the last comparison. */
  withoutPerson(photos) {
    const shown = new Set(this.#names.values());
    return photos.filter(
      ({ label, typed }) => !this.#names.has(label) && !(typed && shown.has(label)),
    );
  }

  /** Give a photo's stored face to someone else. Only `create` lets that be a new person. */
  async move(photo, label, create) {
    const from = storedFace(photo);
    try {
      const face = await this.api.moveFace(from.face_id, label, { create });
      // Someone who goes with their last face was not deleted, and may have other photos here.
      for (const other of this.settled) if (other.label === from.label) other.personExists = false;
      const { duplicate } = photo.outcome;
      const outcome = { ...face, state: "enrolled", duplicate, movedFrom: photo.outcome.state };
      Object.assign(photo, { label: face.label, personExists: true, outcome });
    } finally {
      await this.refresh();
    }
  }

  clear() {
    this.listed.clear();
    this.withdrawn = 0;
    this.emit("change");
  }

  /** Drop the photos whose person or face is gone. A failure of the server is ignored. */
  async refresh() {
    try {
      if (this.listed.size) await this.compareWithGallery();
    } catch (error) {
      if (error.code === "gallery_not_found") this.clear();
      else if (error.status === undefined) throw error;
      else this.emit("change");
    }
  }

  /** Like `refresh`, but it fails if the server is down. */
  async compareWithGallery() {
    // An answer says nothing about a photo that was settled or moved after the question.
    const asked = new Set(this.settled.map(({ outcome }) => outcome));
    const current = (photos) => photos.filter(({ outcome }) => asked.has(outcome));
    const existed = new Set(this.settled.filter((photo) => photo.personExists));
    const { people } = await this.api.people(EVERYBODY);
    this.#names = new Map(people.map((person) => [person.label, displayName(person)]));
    const isGone = (label) => label && !this.#names.has(label);

    for (const photo of current(this.settled)) {
      const { label, outcome } = photo;
      const wasThere = photo.personExists && existed.has(photo);
      if ((wasThere && isGone(label)) || isGone(storedFace(photo)?.label)) this.withdraw(photo);
      else if (!isGone(label)) photo.personExists = true;
      if (isGone(outcome.resembles)) Object.assign(outcome, { resembles: null, warning: null });
      outcome.stored_as &&= outcome.stored_as.filter((copy) => !isGone(copy.label));
    }

    const shown = current([...this.newest, ...this.doubtful, ...this.inState("elsewhere")]);
    for (const [label, photos] of Map.groupBy(shown, (photo) => storedFace(photo).label)) {
      const kept = new Set((await this.api.person(label)).faces.map(({ face_id }) => face_id));
      for (const photo of current(photos)) {
        if (!kept.has(storedFace(photo)?.face_id)) this.withdraw(photo);
      }
    }
    this.emit("change");
  }

  withdraw(photo) {
    if (this.listed.get(photo.key) !== photo) return;
    this.listed.delete(photo.key);
    this.withdrawn++;
  }

  emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}
