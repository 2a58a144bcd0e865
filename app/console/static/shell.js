// The frame around every screen: navigation, the gallery switch and the server's notice.

import { Api } from "./api.js";
import { button } from "./parts/controls.js";
import { h } from "./parts/dom.js";
import { gallerySwitch } from "./parts/gallery-switch.js";
import { icon } from "./parts/icons.js";
import { brand, emptyState, spinner, withCode } from "./parts/page.js";
import { latestOnly } from "./parts/tasks.js";
import { address, currentRoute, remember, replaceScreen } from "./route.js";
import { auditScreen } from "./screens/audit.js";
import { dataScreen } from "./screens/data.js";
import { enrolScreen } from "./screens/enrol.js";
import { identifyScreen } from "./screens/identify.js";
import { kioskScreen } from "./screens/kiosk.js";
import { modelScreen } from "./screens/model.js";
import { peopleScreen } from "./screens/people.js";
import { personScreen } from "./screens/person.js";
import { savedGallery, saveGallery, signOut } from "./session.js";
import { explain } from "./words.js";

// A screen is an async function of `{api, options, manages, signal, …}` that gives an element.
// The signal aborts when the user leaves it. Only those marked `anyKey` are open to an identify key.
// A screen with no tab of its own is `under` another's. `short` is a tab's title on a phone.
const SCREENS = new Map([
  ["identify", { title: "Identify", draw: identifyScreen, anyKey: true }],
  ["enrol", { title: "Enrol", draw: enrolScreen }],
  ["people", { title: "People", draw: peopleScreen }],
  ["person", { title: "People", draw: personScreen, under: "people" }],
  ["audit", { title: "Audit", draw: auditScreen, waiting: "Comparing every face…" }],
  ["model", { title: "Model", draw: modelScreen }],
  ["kiosk", { title: "Kiosk", draw: kioskScreen, anyKey: true }],
  ["data", { title: "Keys and data", short: "Data", draw: dataScreen }],
]);

/** The frame stops following the address when `signal` aborts. */
export function shell(app, { key, me, health, galleries, signal: closed }) {
  const manages = me.role !== "identify";
  const gallery =
    [savedGallery(), "default"]
      .map((name) => galleries.find((each) => each.name === name))
      .find(Boolean) ?? galleries[0];
  let api = new Api(key, gallery?.name);
  const nextScreen = latestOnly(closed);

  const view = h("div.view", { tabindex: -1 });
  const screens = new Map([...SCREENS].filter(([, { anyKey }]) => manages || anyKey));
  const tabs = [...screens].filter(([, { under }]) => !under).map(tabFor);
  const switcher = manages && gallerySwitch(api, galleries, me.role === "owner", switchTo);

  async function show() {
    const signal = nextScreen();
    const { screen, options } = currentRoute();
    const name = screens.has(screen) ? screen : "identify";
    const { title, draw, waiting, under = name } = SCREENS.get(name);
    document.title = `${title} · facecca`;
    for (const tab of tabs) tab.ariaCurrent = tab.hash === address(under) ? "page" : null;
    view.replaceChildren(spinner(waiting));
    const given = { api, key, me, options, manages, signal, galleryDeleted: switcher.remove };
    const drawn = await draw(given).catch((error) =>
      emptyState("warning", "This cannot be shown", explain(error), button("Try again", show)),
    );
    if (signal.aborted) return;
    view.replaceChildren(drawn);
    scrollTo(0, 0);
    // The gallery list keeps the focus, so that the arrow keys can step through it.
    if (document.activeElement.tagName !== "SELECT") view.focus({ preventScroll: true });
  }

  function switchTo(name) {
    saveGallery(name);
    api = new Api(key, name);
    const { screen } = currentRoute();
    replaceScreen(SCREENS.get(screen)?.under ?? screen);
  }

  app.replaceChildren(
    h(
      "div.shell",
      {},
      h(
        "header.bar",
        {},
        brand(),
        manages && switcher.element,
        h("nav", { "aria-label": "Screens" }, tabs),
        h(
          "div.account",
          {},
          h("span.muted", {}, `${health.engine} engine`),
          button("Sign out", signOut, { icon: "leave", kind: "quiet", iconOnly: true }),
        ),
      ),
      h("main", {}, health.notice && notice(health.notice), view),
    ),
  );
  if (!location.hash && gallery?.people === 0) remember("people");
  addEventListener("hashchange", show, { signal: closed });
  revealAlerts(view);
  show();
}

function tabFor([name, { title, short = title }]) {
  const attributes = { href: address(name), "aria-label": title, "data-short": short };
  return h("a", attributes, icon(name), h("span", {}, title));
}

/** Scroll an error into view when it appears. The page's scroll padding keeps it above the tabs. */
function revealAlerts(view) {
  const reveal = ({ target, addedNodes }) => {
    const alerts = [target, ...addedNodes].filter((node) => node.role === "alert");
    alerts.find((alert) => alert.textContent)?.scrollIntoView({ block: "nearest" });
  };
  const observer = new MutationObserver((changes) => changes.forEach(reveal));
  observer.observe(view, { childList: true, subtree: true });
}

function notice(text) {
  const dismiss = () => element.remove();
  const element = h(
    "div.notice",
    { role: "note" },
    icon("warning"),
    h("p", {}, withCode(text)),
    button("Dismiss", dismiss, { icon: "close", kind: "quiet", iconOnly: true }),
  );
  return element;
}
