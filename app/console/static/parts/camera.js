// The webcam.

import { button } from "./controls.js";
import { h } from "./dom.js";

const PROBLEMS = {
  NotAllowedError: "The camera is blocked. Allow it for this page in the browser's settings.",
  NotFoundError: "This device has no camera.",
  NotReadableError: "The camera cannot start. Another program may be using it.",
};
const INSECURE =
  "A browser opens its camera only over HTTPS or on localhost. Turn on TLS in the server.";

/** Its message is for the user. */
export class CameraError extends Error {}

let facingMode = "user";

/** Resolves once there is a picture. The camera goes off when `signal` aborts. */
export async function openCamera(signal) {
  if (!navigator.mediaDevices) throw new CameraError(INSECURE);
  const stream = await navigator.mediaDevices
    .getUserMedia({ video: { facingMode, width: { ideal: 1280 } } })
    .catch((error) => {
      throw new CameraError(PROBLEMS[error.name] ?? error.message);
    });
  const stop = () => stream.getTracks().forEach((track) => track.stop());
  if (signal.aborted) stop(); // the user left while the browser was asking
  signal.throwIfAborted();
  signal.addEventListener("abort", stop);

  const video = h("video", { playsinline: true, autoplay: true, "aria-label": "Camera" });
  Object.assign(video, { srcObject: stream, muted: true });
  await video.play();
  const devices = await navigator.mediaDevices.enumerateDevices();
  signal.throwIfAborted();

  return {
    video,

    /** The present frame, as a canvas and as a JPEG file. */
    async snap() {
      if (!stream.active)
        throw new CameraError("The camera has stopped. Close it and open it again.");
      const canvas = h("canvas", { width: video.videoWidth, height: video.videoHeight });
      canvas.getContext("2d", { willReadFrequently: true }).drawImage(video, 0, 0);
      const blob = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.92));
      return { canvas, file: new File([blob], "Camera photo", { type: blob.type }) };
    },

    /** On a device with a front and a back camera, a button to `reopen` with the other one. */
    turnButton(reopen) {
      const turn = () => {
        facingMode = facingMode === "user" ? "environment" : "user";
        return reopen();
      };
      const twoSided =
        stream.getVideoTracks()[0].getSettings().facingMode &&
        devices.filter(({ kind }) => kind === "videoinput").length > 1;
      return Boolean(twoSided) && button("Other camera", turn, { icon: "turn", iconOnly: true });
    },
  };
}
