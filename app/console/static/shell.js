// The frame around every screen: navigation, the gallery switch and the server's notice.

import { Api } from "./api.js";
import { button, field } from "./parts/controls.js";
import { dialog } from "./parts/dialog.js";
import { h } from "./parts/dom.js";
import { icon } from "./parts/icons.js";
import { brand, emptyState, spinner, withCode } from "./parts/page.js";
import { address, currentRoute, remember, replaceScreen } from "./route.js";
import { auditScreen } from "./screens/audit.js";
import { enrolScreen } from "./screens/enrol.js";
import { identifyScreen } from "./screens/identify.js";
import { modelScreen } from "./screens/model.js";
import { peopleScreen } from "./screens/people.js";
import { personScreen } from "./screens/person.js";
import { savedGallery, saveGallery, signOut } from "./session.js";

// A screen is an async function of `{api, options, manages, signal}` that gives an element.
// The signal aborts when the user leaves it.
const SCREENS = new Map([
  ["identify", { title: "Identify", draw: identifyScreen }],
  ["enrol", { title: "Enrol", draw: enrolScreen }],
  ["people", { title: "People", draw: peopleScreen }],
  ["person", { title: "People", draw: personScreen, under: "people" }],
  ["audit", { title: "Audit", draw: auditScreen, waiting: "Comparing every face…" }],
  ["model", { title: "Model", draw: modelScreen }],
]);

export function shell(app, { key, me, health, galleries }) {
  const manages = me.role !== "identify";
  const gallery =
    [savedGallery(), "default"]
      .map((name) => galleries.find((each) => each.name === name))
      .find(Boolean) ?? galleries[0];
  let api = new Api(key, gallery?.name);
  let visit = new AbortController();

  const view = h("div.view", { tabindex: -1 });
  const tabs = [...SCREENS]
    .filter(([, { under }]) => !under)
    .map(([name, { title }]) => h("a", { href: address(name) }, icon(name), title));

  async function show() {
    visit.abort();
    const { signal } = (visit = new AbortController());
    const { screen, options } = currentRoute();
    const name = manages && SCREENS.has(screen) ? screen : "identify";
    const { title, draw, waiting, under = name } = SCREENS.get(name);
    document.title = `${title} · facecca`;
    for (const tab of tabs) tab.ariaCurrent = tab.hash === address(under) ? "page" : null;
    view.replaceChildren(spinner(waiting));
    const drawn = await draw({ api, options, manages, signal }).catch((error) =>
      emptyState("warning", "This cannot be shown", error.message, button("Try again", show)),
    );
    if (signal.aborted) return;
    view.replaceChildren(drawn);
    scrollTo(0, 0);
    // The arrow keys must be free to go on through the galleries.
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
      { class: manages ? null : "kiosk" },
      h(
        "header.bar",
        {},
        brand(),
        manages && gallerySwitch(api, galleries, me.role === "owner", switchTo),
        manages && h("nav", { "aria-label": "Screens" }, tabs),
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
  addEventListener("hashchange", show);
  show();
}

function gallerySwitch(api, galleries, mayCreate, switchTo) {
  const select = h(
    "select",
    { "aria-label": "Gallery", onchange: () => switchTo(select.value) },
    galleries.map(({ name }) => h("option", { selected: name === api.gallery }, name)),
  );

  function create() {
    const name = h("input", { required: true, maxlength: 64, autocapitalize: "none" });
    return dialog({
      title: "New gallery",
      body: [
        h("p", {}, "A gallery has its own people and its own model."),
        field("Name", name, "Lower-case letters, digits, - and _"),
      ],
      action: "Create",
      async submit() {
        const made = (await api.createGallery(name.value.trim())).name;
        if (![...select.options].some(({ value }) => value === made)) select.add(new Option(made));
        select.value = made;
        switchTo(made);
      },
    });
  }

  return h(
    "div.galleries",
    {},
    h("span.caption", { "aria-hidden": "true" }, "Gallery"),
    select,
    mayCreate && button("New gallery", create, { icon: "plus", iconOnly: true }),
  );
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
