// The HTTP API, for one key and one gallery.

/** The server's `{code, message}`, with whatever else its answer held. */
export class ApiError extends Error {
  constructor(status, body) {
    super(body.message);
    Object.assign(this, { status }, body);
  }
}

/** `fetch` fails alike for an unreadable file and a dead server. Reading the files tells which. */
async function whyUnanswered(body) {
  const parts = body instanceof FormData ? [...body.values()] : [body];
  const reads = parts.filter((part) => part instanceof File).map(readStart);
  return Promise.all(reads).then(
    () => new ApiError(0, { code: "unreachable", message: "The server did not answer." }),
    () => new ApiError(0, { code: "unreadable_file", message: "The file cannot be read." }),
  );
}

async function readStart(file) {
  const reader = file.stream().getReader();
  await reader.read();
  await reader.cancel();
}

/** A name such as "a/b" or ".." leads to another route, whose error would mislead the user. */
function asBadGalleryName(error) {
  if (["not_found", "method_not_allowed"].includes(error.code)) error.code = "bad_gallery_name";
  throw error;
}

const personPath = (label) => `people/${encodeURIComponent(label)}`;
const auditPath = (...parts) => `model/audit/${parts.map(encodeURIComponent).join("/")}`;

/** Keep a number's own digits if JavaScript would change them, as in a long ID in metadata. */
export const exactNumbers = (key, value, context) =>
  typeof value === "number" && context && context.source !== String(value)
    ? JSON.rawJSON(context.source)
    : value;

export class Api {
  #key;

  constructor(key, gallery) {
    this.#key = key;
    this.gallery = gallery;
  }

  me = () => this.#send("GET", "me");
  health = () => this.#send("GET", "health/live");
  galleries = async () => (await this.#send("GET", "galleries")).galleries;
  createGallery = (name) =>
    this.#send("PUT", `galleries/${encodeURIComponent(name)}`).catch(asBadGalleryName);
  deleteGallery = (name) => this.#send("DELETE", `galleries/${encodeURIComponent(name)}`);
  keys = async () => (await this.#send("GET", "keys")).keys;
  createKey = (json) => this.#send("POST", "keys", { json });
  revokeKey = (id) => this.#send("DELETE", `keys/${id}`);
  redeemLink = () => this.#send("POST", "links/redeem");
  detect = (photo) => this.#send("POST", "detect", { body: photo });
  preview = (photo, query) => this.#send("POST", "preview", { body: photo, query });

  model = () => this.#sendToGallery("GET", "model");
  backup = () => this.#sendToGallery("GET", "backup");
  restore = (archive, query) => this.#sendToGallery("POST", "restore", { body: archive, query });
  audit = () => this.#sendToGallery("GET", "model/audit");
  confirmFace = (label, id, right) =>
    this.#sendToGallery(right ? "PUT" : "DELETE", auditPath("confirmed", label, id));
  distinguish = (label, other, differ) =>
    this.#sendToGallery(differ ? "PUT" : "DELETE", auditPath("different", label, other));
  people = (query) => this.#sendToGallery("GET", "people", { query });
  person = (label) => this.#sendToGallery("GET", personPath(label), { reviver: exactNumbers });
  changePerson = (label, json) => this.#sendToGallery("PATCH", personPath(label), { json });
  deletePerson = (label) => this.#sendToGallery("DELETE", personPath(label));
  faceImage = (id) => this.#sendToGallery("GET", `faces/${id}/image`);
  moveFace = (id, label, query) =>
    this.#sendToGallery("PATCH", `faces/${id}`, { json: { label }, query });
  deleteFace = (id) => this.#sendToGallery("DELETE", `faces/${id}`);
  identify = (photo, query, signal) =>
    this.#sendToGallery("POST", "identify", { body: photo, query, signal });

  /** Enrol `{label, file}` photos. Each is reported with its index as its `filename`. */
  enrol(photos, query) {
    const body = new FormData();
    photos.forEach(({ label, file }, index) => {
      body.append("label", label);
      body.append("images", file, String(index));
    });
    return this.#sendToGallery("POST", "enroll", { body, query });
  }

  #sendToGallery(method, path, options = {}) {
    return this.#send(method, path, {
      ...options,
      query: { ...options.query, gallery: this.gallery },
    });
  }

  async #send(method, path, { query = {}, body, json, signal, reviver } = {}) {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const headers = { "x-api-key": this.#key };
    if (json) headers["content-type"] = "application/json";
    const unanswered = async () => {
      throw await whyUnanswered(body);
    };
    const response = await fetch(`${path}?${new URLSearchParams(given)}`, {
      method,
      headers,
      signal,
      body: json ? JSON.stringify(json) : body,
    }).catch(unanswered);
    const isJson = response.headers.get("content-type") === "application/json";
    const content =
      isJson && response.status !== 204
        ? response.text().then((text) => JSON.parse(text, reviver))
        : response.blob();
    const answer = await content.catch(unanswered);
    if (response.ok) return answer;
    if (response.status === 401) dispatchEvent(new Event("keyrefused"));
    const byProxy = {
      code: "proxy",
      message: `The server or its proxy answered ${response.status}.`,
    };
    throw new ApiError(response.status, typeof answer.code === "string" ? answer : byProxy);
  }
}
