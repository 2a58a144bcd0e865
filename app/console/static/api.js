// The HTTP API, for one key and one gallery.

/** The server's `{code, message}`, with whatever else its answer held. */
export class ApiError extends Error {
  constructor(status, body) {
    super(body.message);
    Object.assign(this, { status }, body);
  }
}

const UNREACHABLE = {
  code: "unreachable",
  message: "The server did not answer. Check that it is running, then try again.",
};

const personPath = (label) => `people/${encodeURIComponent(label)}`;

export class Api {
  #key;

  constructor(key, gallery) {
    this.#key = key;
    this.gallery = gallery;
  }

  me = () => this.#send("GET", "me");
  health = () => this.#send("GET", "health/live");
  galleries = async () => (await this.#send("GET", "galleries")).galleries;
  createGallery = (name) => this.#send("PUT", `galleries/${encodeURIComponent(name)}`);
  deleteGallery = (name) => this.#send("DELETE", `galleries/${encodeURIComponent(name)}`);
  keys = async () => (await this.#send("GET", "keys")).keys;
  createKey = (json) => this.#send("POST", "keys", { json });
  revokeKey = (id) => this.#send("DELETE", `keys/${id}`);
  detect = (photo) => this.#send("POST", "detect", { body: photo });

  model = () => this.#ask("GET", "model");
  backup = () => this.#ask("GET", "backup");
  restore = (archive, query) => this.#ask("POST", "restore", { body: archive, query });
  audit = () => this.#ask("GET", "model/audit");
  people = (query) => this.#ask("GET", "people", { query });
  person = (label) => this.#ask("GET", personPath(label));
  changePerson = (label, json) => this.#ask("PATCH", personPath(label), { json });
  deletePerson = (label) => this.#ask("DELETE", personPath(label));
  faceImage = (id) => this.#ask("GET", `faces/${id}/image`);
  moveFace = (id, label) => this.#ask("PATCH", `faces/${id}`, { json: { label } });
  deleteFace = (id) => this.#ask("DELETE", `faces/${id}`);
  identify = (photo, query) => this.#ask("POST", "identify", { body: photo, query });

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

  async #send(method, path, { query = {}, body, json } = {}) {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const headers = { "x-api-key": this.#key };
    if (json) headers["content-type"] = "application/json";
    const response = await fetch(`${path}?${new URLSearchParams(given)}`, {
      method,
      headers,
      body: json ? JSON.stringify(json) : body,
    }).catch(() => {
      throw new ApiError(0, UNREACHABLE);
    });
    const isJson = response.headers.get("content-type") === "application/json";
    if (response.ok) return isJson && response.status !== 204 ? response.json() : response.blob();
    if (response.status === 401) dispatchEvent(new Event("keyrefused"));
    const byProxy = { message: `The server or its proxy answered ${response.status}.` };
    throw new ApiError(response.status, isJson ? await response.json() : byProxy);
  }
}
