// The HTTP API, for one key and one gallery.

/** The server's `{code, message}`, with whatever else its answer held. */
export class ApiError extends Error {
  constructor(status, body) {
    super(body.message);
    Object.assign(this, { status }, body);
  }
}

/** A browser fails in the same way for a file that it cannot read as for a server that is down. */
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

/** A name such as "a/b" or ".." changes the address, so the server never gets to judge it. */
function blameGalleryName(error) {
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
    this.#send("PUT", `galleries/${encodeURIComponent(name)}`).catch(blameGalleryName);
  deleteGallery = (name) => this.#send("DELETE", `galleries/${encodeURIComponent(name)}`);
  keys = async () => (await this.#send("GET", "keys")).keys;
  createKey = (json) => this.#send("POST", "keys", { json });
  revokeKey = (id) => this.#send("DELETE", `keys/${id}`);
  redeemLink = () => this.#send("POST", "links/redeem");
  detect = (photo) => this.#send("POST", "detect", { body: photo });
  preview = (photo, query) => this.#send("POST", "preview", { body: photo, query });

  model = () => this.#ask("GET", "model");
  backup = () => this.#ask("GET", "backup");
  restore = (archive, query) => this.#ask("POST", "restore", { body: archive, query });
  audit = () => this.#ask("GET", "model/audit");
  confirmFace = (label, id, right) =>
    this.#ask(right ? "PUT" : "DELETE", auditPath("confirmed", label, id));
  distinguish = (label, other, differ) =>
    this.#ask(differ ? "PUT" : "DELETE", auditPath("different", label, other));
  people = (query) => this.#ask("GET", "people", { query });
  person = (label) => this.#ask("GET", personPath(label), { reviver: exactNumbers });
  changePerson = (label, json) => this.#ask("PATCH", personPath(label), { json });
  deletePerson = (label) => this.#ask("DELETE", personPath(label));
  faceImage = (id) => this.#ask("GET", `faces/${id}/image`);
  moveFace = (id, label, query) => this.#ask("PATCH", `faces/${id}`, { json: { label }, query });
  deleteFace = (id) => this.#ask("DELETE", `faces/${id}`);
  identify = (photo, query, signal) =>
    this.#ask("POST", "identify", { body: photo, query, signal });

  /** Enrol `{label, file}` photos. Each is reported with its index as its `filename`. */
  enrol(photos, query) {
    const body = new FormData();
    photos.forEach(({ label, file }, index) => {
      body.append("label", label);
      body.append("images", file, String(index));
    });
    return this.#ask("POST", "enroll", { body, query });
  }

  #ask(method, path, options = {}) {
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
