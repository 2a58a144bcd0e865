// A card of the screen "Keys and data".

import { h } from "../parts/dom.js";

export function section(title, text, actions, ...rest) {
  const about = h("div", {}, h("h2", {}, title), h("p.muted", {}, text));
  return h("section.card.data", {}, h("header", {}, about, h("div.actions", {}, actions)), rest);
}
