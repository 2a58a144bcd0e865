// Sends photos to be enrolled, a few at a time, and keeps what became of each.

const LANES = 2;
const BATCH_PHOTOS = 12;
const BATCH_BYTES = 8 * 2 ** 20;

/**
 * A photo is `{file, label, path, search}`; `search` holds the options for finding its face.
 * It ends in `enrolled` or `rejected`, with the server's word on it as `outcome`.
 */
export class Queue {
  waiting = [];
  sending = 0;
  enrolled = [];
  rejected = [];
  onchange = () => {};
  #api;
  #lanes = 0;

  constructor(api) {
    this.#api = api;
    addEventListener("beforeunload", (event) => this.pending && event.preventDefault());
  }

  get pending() {
    return this.waiting.length + this.sending;
  }

  /** Enrolled, but with a warning. */
  get doubtful() {
    return this.enrolled.filter(({ outcome }) => outcome.warning);
  }

  add(photos) {
    this.waiting = this.waiting.concat(photos);
    while (this.#lanes < LANES && this.waiting.length) this.#drain();
    this.onchange();
  }

  /** Send rejected photos again, with `changes` such as another label. */
  retry(photos, changes) {
    const again = new Set(photos);
    this.rejected = this.rejected.filter((photo) => !again.has(photo));
    this.add(photos.map((photo) => ({ ...photo, ...changes })));
  }

  /** What is on its way still arrives. The rest can be sent later. */
  stop() {
    const outcome = { message: "Stopped before it was sent.", retry: true };
    for (const photo of this.waiting.splice(0)) this.rejected.push({ ...photo, outcome });
    this.onchange();
  }

  /** Give a doubtful photo's face to the person whom it resembles. */
  async reassign({ outcome }) {
    const moved = await this.#api.moveFace(outcome.face_id, outcome.resembles);
    Object.assign(outcome, moved, { resembles: null, warning: null });
    this.onchange();
  }

  clear() {
    this.enrolled = [];
    this.rejected = [];
    this.onchange();
  }

  async #drain() {
    this.#lanes++;
    while (this.waiting.length) {
      const batch = this.#nextBatch();
      this.sending += batch.length;
      await this.#send(batch);
      this.sending -= batch.length;
      this.onchange();
    }
    this.#lanes--;
  }

  #nextBatch() {
    const batch = [this.waiting.shift()];
    let bytes = batch[0].file.size;
    while (batch.length < BATCH_PHOTOS && this.waiting.length) {
      const next = this.waiting[0];
      bytes += next.file.size;
      if (bytes > BATCH_BYTES || next.search !== batch[0].search) break;
      batch.push(this.waiting.shift());
    }
    return batch;
  }

  async #send(batch) {
    const answer = await this.#api.enrol(batch, batch[0].search).catch((error) => error);
    if (answer.rejected) {
      const settled = (outcome) => ({ ...batch[outcome.filename], outcome });
      this.enrolled.push(...answer.enrolled.map(settled));
      this.rejected.push(...answer.rejected.map(settled));
    } else if (batch.length > 1) {
      // One bad label or unreadable file fails a whole request, and must not take others with it.
      for (const photo of batch) await this.#send([photo]);
    } else {
      const retry = !answer.status || answer.status >= 500;
      const outcome = { code: answer.code, message: answer.message, retry };
      this.rejected.push({ ...batch[0], outcome });
    }
  }
}
