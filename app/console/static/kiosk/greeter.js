// Turns the stream's answers into what the kiosk says: one steady greeting for each visit.

import { displayName } from "../parts/names.js";

/** A name goes this long after the frame that last showed it was taken, whatever the server does. */
const FRESH_MS = 1500;
/** A greeting outlasts a blink or a turn of the head that is shorter than this. */
const GAP_MS = 600;
/** A face must be this much wider than the one being greeted to be greeted instead. */
const NEARER = 1.2;

const IDLE = { title: "Hello", text: "Look at the camera." };
const WAITING = { title: "One moment…" };
const UNKNOWN = { title: "Sorry, we do not recognise you", text: "Please ask for help." };
export const caution = (title, text) => ({ tone: "caution", title, text });
const HINTS = {
  too_close: caution("Please step back", "The camera needs to see your head and shoulders."),
  low_quality: caution("Please come closer", "Look straight at the camera, and hold still."),
  spoof: caution("Please face the camera yourself", "A picture of a face is not accepted."),
  no_colour: caution("More light, please", "The camera needs a colour picture."),
  liveness_unavailable: caution("Out of service", "The server lacks its liveness network."),
};

export class Greeter {
  #show;
  #timer;
  #visit;
  #greetedAt = -Infinity;
  #lastSaid;

  /** `show` takes a `{title, text, tone}`. */
  constructor(show) {
    this.#show = show;
  }

  /** Take the faces of a frame that was taken at `takenAt`, by `performance.now()`. */
  see(faces, takenAt) {
    const freshFor = takenAt + FRESH_MS - performance.now();
    if (freshFor <= 0) return this.say(WAITING); // someone else may be standing there by now
    const face = this.#inFront(faces);
    const sameVisit = !face || face.visit === this.#visit;
    if (!face?.label && sameVisit && takenAt - this.#greetedAt < GAP_MS) return;

    this.#visit = face?.visit;
    if (face?.label) {
      this.say({ tone: "welcome", title: "Welcome,", name: displayName(face) });
      this.#greetedAt = takenAt;
      this.#timer = setTimeout(() => this.say(WAITING), freshFor);
      return;
    }
    // Advice must hold for two frames, so that it does not flicker while someone walks up.
    const advice = face ? adviceFor(face) : IDLE;
    this.say(!face || advice === this.#lastSaid ? advice : WAITING);
    this.#lastSaid = advice;
  }

  /** Show a message in place of any greeting. */
  say(message) {
    clearTimeout(this.#timer);
    this.#greetedAt = -Infinity;
    this.#show(message);
  }

  /** The nearest face. Of two people side by side, the one being greeted stays chosen. */
  #inFront(faces) {
    const size = ({ box, visit }) => (box.x_max - box.x_min) * (visit === this.#visit ? NEARER : 1);
    return faces.toSorted((a, b) => size(b) - size(a))[0];
  }
}

function adviceFor({ reason, decided }) {
  const stranger = decided && ["unknown", "ambiguous"].includes(reason);
  return HINTS[reason] ?? (stranger ? UNKNOWN : WAITING);
}
