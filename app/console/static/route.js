// Addresses within the console: `#/screen?option=value`.

export function address(screen, options = {}) {
  const query = new URLSearchParams(Object.entries(options).filter(([, value]) => value));
  return `#/${screen}${query.size ? `?${query}` : ""}`;
}

export function currentRoute() {
  const [screen, query] = location.hash.slice(2).split("?");
  return { screen, options: Object.fromEntries(new URLSearchParams(query)) };
}

/** Note where a screen now is, for Back and Reload, without drawing it again. */
export function remember(screen, options) {
  history.replaceState(null, "", address(screen, options));
}

/** Draw a screen afresh in place of this one, whose subject may be gone. */
export function replaceScreen(screen, options) {
  remember(screen, options);
  dispatchEvent(new Event("hashchange"));
}
