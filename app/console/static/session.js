// What the browser keeps: the key and the chosen gallery. Never a name or a face.

const KEY = `facecca:${location.pathname}:key`;
const GALLERY = `facecca:${location.pathname}:gallery`;

export const savedKey = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
export const savedGallery = () => sessionStorage.getItem(GALLERY);
export const saveGallery = (name) => sessionStorage.setItem(GALLERY, name);

/** For this tab alone, unless asked to `remember` it on the device. */
export function saveKey(key, remember = false) {
  sessionStorage.setItem(KEY, key);
  if (remember) localStorage.setItem(KEY, key);
}

/** Move the key of a `#key=…` link out of the address bar, and say whether there was one. */
export function takeKeyFromLink() {
  if (!location.hash.startsWith("#key=")) return false;
  const key = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("key");
  history.replaceState(null, "", location.pathname);
  saveKey(key);
  return true;
}

/** A fresh page also drops every name and face that this one holds. */
export function signOut() {
  if (localStorage.getItem(KEY) === savedKey()) localStorage.removeItem(KEY);
  sessionStorage.removeItem(KEY);
  sessionStorage.removeItem(GALLERY);
  history.replaceState(null, "", location.pathname);
  location.reload();
}
