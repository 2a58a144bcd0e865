// What the browser keeps: the key, the chosen gallery and a kiosk's settings. No names or faces.
//
// A browser is signed in with one key at a time. Each sign-in has an id, which the device and its
// tabs both keep. A tab's key counts only while the two agree, so dropping the device's id signs
// out every tab, even one that is asleep or is closed and later reopened.

const [KEY, SIGN_IN, GALLERY, KIOSK] = ["key", "sign-in", "gallery", "kiosk"].map(
  (name) => `facecca:${location.pathname}:${name}`,
);

/** The id of the sign-in that this page belongs to, if any. */
let pageSignIn = null;

export const savedGallery = () => sessionStorage.getItem(GALLERY);
export const saveGallery = (name) => sessionStorage.setItem(GALLERY, name);

/** The kiosk's settings, if this device is one. */
export const savedKiosk = () => JSON.parse(localStorage.getItem(KIOSK));

/** Resume this tab's or this device's sign-in, and return its key, or null. */
export function resume() {
  const id = localStorage.getItem(SIGN_IN);
  if (!id) forget(localStorage);
  if (!id || sessionStorage.getItem(SIGN_IN) !== id) forget(sessionStorage);
  const key = sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
  if (key) joinSignIn();
  return key;
}

/** Keep a key for this tab, or `remember` it on the device. Any other key is signed out. */
export function signInWith(key, keyId, remember = false) {
  if (!localStorage.getItem(SIGN_IN)?.startsWith(`${keyId}:`)) {
    forget(localStorage);
    localStorage.setItem(SIGN_IN, `${keyId}:${Date.now()}`);
  }
  joinSignIn();
  sessionStorage.setItem(KEY, key);
  if (remember) localStorage.setItem(KEY, key);
}

/** From now until it signs out, every tab of this browser shows the kiosk and nothing else. */
export function becomeKiosk(key, keyId, settings) {
  forget(localStorage);
  signInWith(key, keyId, true);
  localStorage.setItem(KIOSK, JSON.stringify(settings));
  dispatchEvent(new Event("kioskstarted"));
}

export function signOut() {
  forget(localStorage);
  reloadSignedOut();
}

/** Leave as soon as the sign-in has ended in another tab. A page that slept checks on waking. */
export function followOtherTabs() {
  const check = () =>
    pageSignIn && pageSignIn !== localStorage.getItem(SIGN_IN) && reloadSignedOut();
  for (const type of ["storage", "pageshow", "focus"]) addEventListener(type, check);
  for (const type of ["visibilitychange", "resume"]) document.addEventListener(type, check);
}

/** Move the token of a `#link=…` address out of the address bar, and return it, or null. */
export function takeLinkToken() {
  const token = location.hash.match(/^#link=(\w*)/)?.[1] ?? null;
  if (token !== null) history.replaceState(null, "", location.pathname);
  return token;
}

function joinSignIn() {
  pageSignIn = localStorage.getItem(SIGN_IN);
  sessionStorage.setItem(SIGN_IN, pageSignIn);
}

/** A fresh page drops every name and face. This one is emptied first, as the server may be slow. */
function reloadSignedOut() {
  pageSignIn = null;
  forget(sessionStorage);
  dispatchEvent(new Event("signedout"));
  // An upload under way must not hold up the reload with its "Leave this page?" prompt.
  addEventListener("beforeunload", (event) => event.stopImmediatePropagation(), { capture: true });
  document.body.replaceChildren();
  history.replaceState(null, "", location.pathname);
  location.reload();
}

function forget(storage) {
  for (const name of [KEY, SIGN_IN, GALLERY, KIOSK]) storage.removeItem(name);
}
