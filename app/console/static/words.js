// Numbers and the API's codes, in words.

const PLURALS = { person: "people" };

export const number = (value) => value.toLocaleString("en");
export const score = (value) => value.toFixed(2);

export const count = (amount, noun) =>
  `${number(amount)} ${amount === 1 ? noun : (PLURALS[noun] ?? `${noun}s`)}`;

export const percent = (share) =>
  share.toLocaleString("en", { style: "percent", maximumSignificantDigits: 2 });

/** Why a face got no name. */
export const REASONS = {
  unknown: { title: "Unknown", text: "Nobody enrolled is close enough." },
  low_quality: { title: "Too poor to tell", text: "Try a closer, sharper or brighter photo." },
  ambiguous: {
    title: "Not sure",
    text: "Two people score alike, or a better face in this photo took the name.",
  },
  spoof: {
    title: "Not live",
    text: "This looks like a picture of a face. The person must face the camera themselves.",
  },
  too_close: {
    title: "Too close",
    text: "Step back, so that the liveness check sees what is around the face.",
  },
  no_colour: {
    title: "No colour",
    text: "The liveness check cannot judge a grey or infrared picture. Add light.",
  },
  cropped: { title: "Cropped", text: "The liveness check needs the whole picture." },
  liveness_unavailable: {
    title: "Cannot check liveness",
    text: "The server lacks the liveness network. Its owner must fetch it and restart.",
  },
};

/** The API's own message, unless that speaks of query options for which the console has buttons. */
export function refusal({ code, message, boxes }) {
  if (code === "no_face") return "No face was found.";
  if (code === "multiple_faces") return `This photo has ${count(boxes.length, "face")}.`;
  return message;
}
