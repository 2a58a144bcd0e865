// Identifies a camera's frames one at a time, so a slow server is never sent more than it can answer.

import { pause } from "./tasks.js";

const BETWEEN_FRAMES_MS = 120;
const AFTER_FAILURE_MS = 2000;
const GIVE_UP_MS = 15_000;
// A name goes this long after its frame was taken, since someone else may stand there by then.
const FRESH_MS = 2000;

const TOO_SLOW = new Error("The server is not keeping up, so no names are shown.");

/**
 * Calls `onanswer(frame, answer)` for each fresh answer, and `onlost(error)` once the last one may
 * no longer be true, until `signal` aborts.
 */
export async function identifyLive(camera, identify, { onanswer, onlost }, signal) {
  let expiry;
  const expireIn = (ms) => {
    clearTimeout(expiry);
    expiry = setTimeout(() => signal.aborted || onlost(TOO_SLOW), ms);
  };

  expireIn(FRESH_MS);
  while (!signal.aborted) {
    try {
      const staleAt = performance.now() + FRESH_MS;
      const frame = await camera.snap();
      const deadline = AbortSignal.any([signal, AbortSignal.timeout(GIVE_UP_MS)]);
      const answer = await identify(frame.file, {}, deadline);
      if (signal.aborted) return;
      const timeLeft = staleAt - performance.now();
      if (timeLeft > 0) onanswer(frame, answer);
      expireIn(timeLeft);
      await pause(BETWEEN_FRAMES_MS);
    } catch (error) {
      if (signal.aborted) return;
      clearTimeout(expiry);
      onlost(error);
      await pause(AFTER_FAILURE_MS);
    }
    await new Promise(requestAnimationFrame); // which waits while the tab is hidden
  }
}
