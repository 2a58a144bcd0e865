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
  too_brief: {
    title: "Too brief",
    text: "The face left before the liveness check could judge it. Face the camera for a moment.",
  },
  liveness_unavailable: {
    title: "Cannot check liveness",
    text: "The server lacks the liveness network. Its owner must fetch it and restart.",
  },
};

const BUG = "The console and the server misunderstood each other. Reload the page and try again.";
const CUT_OFF = "The upload was cut off on its way. Try again.";
const KEY_REFUSED = "This key is unknown, or has been revoked.";

/** The API gives the cause first. What follows is advice for programs, such as query options. */
const cause = (message) => message.split(/(?<=\.) (?=[A-Z])/)[0];

// A code that is not here has a message that suits the screen as it is, or is one of REASONS.
const ERRORS = {
  // These three are the console's own: see api.js.
  unreachable: "The server did not answer. Check the connection and that it is running.",
  unreadable_file: "The file was moved, changed or deleted after it was chosen. Choose it again.",
  proxy: ({ status }) =>
    status === 413
      ? "This is too large for the proxy in front of the server. Raise its upload limit."
      : `The server could not be reached: a proxy in front of it answered with error ${status}.`,

  bad_json: BUG,
  invalid_request: BUG,
  method_not_allowed: BUG,
  not_found: BUG,
  bad_multipart: CUT_OFF,
  upload_incomplete: CUT_OFF,
  busy: "The server is busy. Try again in a moment.",
  storage_unavailable: "The server cannot reach its storage. Try again in a moment.",
  disk_failure: "The server cannot save anything: its disk is full or read-only.",
  internal_error: "The server ran into a fault of its own. Its log has the details.",

  missing_key: KEY_REFUSED,
  wrong_key: KEY_REFUSED,
  forbidden: "This key is not allowed to do that.",
  key_not_found: "That key has already been revoked.",

  gallery_not_found: "This gallery has been deleted.",
  gallery_not_empty: "This gallery already has people in it.",
  bad_gallery_name:
    "A gallery's name is up to 64 lower-case letters (a to z), digits, - and _, " +
    "and starts with a letter or a digit.",
  person_not_found: "Nobody has that name. They may have been renamed, merged or deleted.",
  face_exists: "This face is already enrolled under another name.",
  face_not_found: "That face has been deleted.",
  label_exists: ({ message }) =>
    message.startsWith("Several")
      ? "Several people have names that look like this one. Rename or merge them."
      : "Somebody already has that name.",
  label_case: ({ message }) => `The name ${cause(message)} Spell it the same, or use another.`,
  bad_label: ({ message }) => message.replace(/\blabel\b/, "name"),
  bad_metadata: ({ message }) => message.replace("`metadata`", "Metadata"),

  too_large: ({ message }) =>
    message.startsWith("An archive")
      ? `${cause(message)} The server's FACECCA_MAX_RESTORE_MB sets that limit.`
      : `This is too large. ${cause(message).replace(/^.* may take/, "The server takes")}`,
  too_many_files: "The server takes fewer photos at a time.",
  too_many_faces: ({ message }) => `${cause(message)} Crop it to fewer people.`,
  no_face: "No face was found.",
  no_such_face: "The chosen face was not found again. Choose the photo once more.",
  multiple_faces: ({ boxes }) =>
    `This photo has ${boxes?.length ? count(boxes.length, "face") : "several faces"}.`,
  no_usable_image: "None of these photos can be used.",
};

/** Why something failed, in the user's words. It takes an error, or a photo that was rejected. */
export function explain(error) {
  const words = ERRORS[error.code] ?? REASONS[error.code]?.text;
  // The server says what is poor about a face: blurred, dark or small.
  if (!words || error.code === "low_quality") return error.message;
  return typeof words === "function" ? words(error) : words;
}
