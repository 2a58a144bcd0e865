// Sends the camera's frames to the server for ever, and starts over when either is lost.

import { openCamera } from "../parts/camera.js";
import { pause } from "../parts/tasks.js";
import { explain } from "../words.js";
import { caution } from "./greeter.js";
import { openStream, StreamEnded } from "./stream.js";

const FRAME_MS = 200;
const RETRY_MS = 2000;
const STALLED_CAMERA_MS = 4000;

const NO_SERVER = caution("Back in a moment", "The server is not answering. Trying again…");

/** Resolves when the key is refused or `signal` aborts. `showVideo` gets each new `<video>`. */
export async function watch({ key, options, greeter, showVideo, signal }) {
  async function throughCamera(cameraSignal) {
    const camera = await openCamera(cameraSignal);
    showVideo(camera.video);
    await retrying(
      (streamSignal) => sendFrames(camera, streamSignal),
      (error) => {
        if (!(error instanceof StreamEnded) || error.refused) throw error;
        greeter.say(NO_SERVER);
      },
      cameraSignal,
    );
  }

  async function sendFrames(camera, streamSignal) {
    const send = await openStream(key, options, streamSignal);
    while (!streamSignal.aborted) {
      await newPicture(camera.video);
      const takenAt = performance.now();
      const answer = await send((await camera.snap()).file);
      if (answer.faces) greeter.see(answer.faces, takenAt);
      else greeter.say(caution("The picture cannot be used", explain(answer)));
      await pause(takenAt + FRAME_MS - performance.now());
    }
  }

  const refusal = new AbortController();
  await retrying(
    throughCamera,
    (error) => {
      if (error.refused) refusal.abort();
      else greeter.say(caution("Waiting for the camera", error.message));
    },
    AbortSignal.any([signal, refusal.signal]),
  );
}

/** Run `work` again after each failure. Its own signal aborts to free what that try had opened. */
async function retrying(work, failed, signal) {
  while (!signal.aborted) {
    const attempt = new AbortController();
    try {
      await work(AbortSignal.any([signal, attempt.signal]));
    } catch (error) {
      failed(error);
    } finally {
      attempt.abort();
    }
    if (!signal.aborted) await pause(RETRY_MS);
  }
}

/** A camera that is unplugged or stuck keeps its last picture, which must not be sent again. */
async function newPicture(video) {
  await new Promise(requestAnimationFrame); // a hidden tab gets no pictures, and waits here
  await new Promise((resolve, reject) => {
    video.requestVideoFrameCallback(resolve);
    setTimeout(reject, STALLED_CAMERA_MS, new Error("It has stopped sending pictures."));
  });
}
