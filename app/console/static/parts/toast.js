// Short messages over the page.

import { button } from "./controls.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

const SHOWN_MS = { good: 4000, bad: 10000 };

let latest;

/** A message that goes by itself, or when the next one comes. */
export function toast(text, tone = "good") {
  latest?.remove();
  const element = (latest = show(text, tone));
  setTimeout(() => element.remove(), SHOWN_MS[tone]);
  return element;
}

/** Bad news that must not be missed. It stays until it is dismissed, or its element removed. */
export function lastingToast(text, action) {
  const dismiss = button("Dismiss", () => element.remove(), { icon: "close", iconOnly: true });
  const element = show(text, "bad", action, dismiss);
  return element;
}

function show(text, tone, ...actions) {
  const mark = icon(tone === "good" ? "check" : "warning");
  const element = h("div.toast", { class: tone }, mark, h("span", {}, text), actions);
  return document.getElementById("toasts").appendChild(element);
}
