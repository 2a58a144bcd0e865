// One request's worth of photos, and what the answer means for each.

import { ApiError } from "../api.js";
import { labelFor } from "../parts/names.js";

const BATCH_PHOTOS = 12;
const BATCH_BYTES = 8 * 2 ** 20;
// These errors would hit every other photo too, so they stop the queue.
const HALTING = ["unreachable", "missing_key", "wrong_key", "forbidden", "gallery_not_found"];

/** Take from the front of `waiting` as many photos as can share a request. */
export function nextBatch(waiting) {
  const batch = [waiting.shift()];
  const [{ file, search, personExists }] = batch;
  let bytes = file.size;
  while (batch.length < BATCH_PHOTOS && waiting.length) {
    const [next] = waiting;
    bytes += next.file.size;
    if (bytes > BATCH_BYTES || next.search !== search || next.personExists !== personExists) break;
    batch.push(waiting.shift());
  }
  return batch;
}

/**
 * Resolves to an outcome for each photo: the server's answer for it, with one of these as `state`.
 * - `enrolled`, or `elsewhere` if another person has that very face;
 * - `rejected`: it will not do as it is;
 * - `unsent`: it was not stored, and may be sent again;
 * - `unconfirmed`: no answer came, so it may or may not have been stored.
 * An outcome with `halts` is a reason to send no more.
 */
export async function send(api, batch) {
  const [{ file, search, alone, personExists }] = batch;
  let uploading = false;
  try {
    await lookUpNames(api, batch);
    // A lone photo is asked about even where the server would take a dominant face unasked.
    const boxes = alone ? (await api.detect(file)).faces.map(({ box }) => box) : [];
    if (boxes.length > 1) return [{ state: "rejected", code: "multiple_faces", boxes }];
    uploading = true;
    const query = { ...search, skip_stored: true, create: !personExists };
    return outcomesOf(await api.enrol(batch, query));
  } catch (error) {
    if (error.rejected) return outcomesOf(error);
    const outcome = failure(error, uploading);
    if (outcome.halts || batch.length === 1) return batch.map(() => outcome);
    // One bad name or unreadable file fails a whole request, and must not take others with it.
    const outcomes = [];
    for (const photo of batch) outcomes.push(...(await send(api, [photo])));
    return outcomes;
  }
}

/** A typed name may be that of someone who is enrolled under a number. */
async function lookUpNames(api, batch) {
  const typed = batch.filter((photo) => photo.typed);
  for (const [name, photos] of Map.groupBy(typed, ({ label }) => label)) {
    const label = await labelFor(api, name);
    for (const photo of photos) Object.assign(photo, { label, typed: false });
  }
}

function outcomesOf({ enrolled, rejected }) {
  const outcomes = [];
  for (const face of enrolled) outcomes[face.filename] = { ...face, state: "enrolled" };
  for (const refusal of rejected) {
    const state = refusal.code === "face_exists" ? "elsewhere" : "rejected";
    outcomes[refusal.filename] = { ...refusal, state };
  }
  return outcomes;
}

function failure(error, uploading) {
  const { code, status, message } = error;
  // The only error that is not the server's is `labelFor`'s: several people have that name.
  if (!(error instanceof ApiError)) return { state: "rejected", code: "shared_name", message };
  const serverFailed = code === "unreachable" || (status >= 500 && code !== "busy");
  const halts = serverFailed || HALTING.includes(code);
  const temporary = halts || ["busy", "upload_incomplete", "bad_multipart"].includes(code);
  const state = serverFailed && uploading ? "unconfirmed" : temporary ? "unsent" : "rejected";
  return { state, code, status, message, halts };
}
