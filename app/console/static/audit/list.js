// A list of findings in which nothing moves. A row that is settled keeps its place and its height,
// and says what became of it, so that a second click cannot land on the next row's button.

import { button } from "../parts/controls.js";
import { fill, h, setStyle } from "../parts/dom.js";
import { longList } from "../parts/page.js";
import { faceThumbnail } from "../parts/thumbnail.js";

const GONE = { text: "This no longer applies." };

/** `changed` audits again, and is called after anything that may have changed the gallery. */
export function findingList(api, changed) {
  const rows = new Map();
  const list = longList(
    () => [...rows.values()],
    (row) => row.draw(),
  );

  function update(findings) {
    const current = new Map(findings.map((finding) => [JSON.stringify(finding.key), finding]));
    for (const key of current.keys()) if (!rows.has(key)) rows.set(key, new Row(api, changed));
    for (const [key, row] of rows) row.update(current.get(key));
    list.draw();
  }

  return { element: list.element, update, isEmpty: () => rows.size === 0 };
}

class Row {
  #api;
  #changed;
  #finding;
  #outcome;
  #element;
  #shownPictures;
  #pictures = h("div.comparison");
  #about = h("div.about", { tabindex: -1 });
  #actions = h("div.actions");

  constructor(api, changed) {
    this.#api = api;
    this.#changed = changed;
  }

  /** Take the newest audit's finding, or undefined if it no longer has this one. */
  update(finding) {
    this.#finding = finding ?? this.#finding;
    this.#outcome = finding ? undefined : (this.#outcome ?? GONE);
    if (this.#element) this.draw();
  }

  draw() {
    const [{ pictures, about, actions }, outcome] = [this.#finding, this.#outcome];
    this.#element ??= h("li.finding", {}, this.#pictures, this.#about, this.#actions);
    const hadFocus = this.#element.contains(document.activeElement);
    setStyle(this.#element, { "min-height": `${this.#element.getBoundingClientRect().height}px` });
    this.#element.classList.toggle("settled", Boolean(outcome));
    if (this.#shownPictures !== JSON.stringify(pictures)) {
      this.#shownPictures = JSON.stringify(pictures);
      const shown = pictures.filter((each) => each?.faces.length);
      fill(this.#pictures, shown.map(this.#figure));
    }
    const undo = outcome?.undo && button("Undo", this.#undo, { icon: "turn" });
    fill(this.#about, outcome ? [h("p", { role: "status" }, outcome.text), undo] : about());
    fill(this.#actions, !outcome && actions.filter(Boolean).map(this.#button));
    if (hadFocus) this.#about.focus({ preventScroll: true });
    return this.#element;
  }

  #figure = ({ caption, faces }) =>
    h(
      "figure",
      {},
      faces.map((id) => faceThumbnail(this.#api, id)),
      h("figcaption.muted", {}, h("bdi", {}, caption)),
    );

  #button = ([text, icon, action]) => button(text, () => this.#run(action), { icon });

  #undo = () =>
    this.#run(async () => {
      await this.#outcome.undo();
      return { text: "Undone." };
    });

  async #run(action) {
    let outcome;
    try {
      outcome = await action();
    } catch (error) {
      this.#changed(); // a refusal usually means that someone else has changed the gallery
      throw error;
    }
    if (!outcome) return;
    this.#outcome = outcome;
    this.draw();
    this.#changed();
  }
}
