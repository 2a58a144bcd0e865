// A short message that goes by itself.

import { h } from "./dom.js";
import { icon } from "./icons.js";

const SHOWN_MS = { good: 4000, bad: 10000 };

export function toast(text, tone = "good") {
  const mark = icon(tone === "good" ? "check" : "warning");
  const element = h("div.toast", { class: tone }, mark, h("span", {}, text));
  document.getElementById("toasts").replaceChildren(element);
  setTimeout(() => element.remove(), SHOWN_MS[tone]);
}
