// Likely mistakes in the gallery, each with the buttons that put it right.

import { findingsOf } from "../audit/findings.js";
import { findingList } from "../audit/list.js";
import { button } from "../parts/controls.js";
import { fill, h, keepingPlace } from "../parts/dom.js";
import { emptyState, firstSteps, heading } from "../parts/page.js";
import { latestOnly } from "../parts/tasks.js";
import { toast } from "../parts/toast.js";
import { replaceScreen } from "../route.js";
import { count, explain, number } from "../words.js";

export async function auditScreen({ api, signal }) {
  const first = await api.audit();
  const top = heading(
    "Audit",
    "Faces under the wrong name, and people who are enrolled twice.",
    button("Check again", () => replaceScreen("audit"), { icon: "turn" }),
  );
  if (!first.model.people) return h("div", {}, top, firstSteps());

  const nextAudit = latestOnly();
  const section = (title, [tag, header] = ["section", "header"]) => {
    const [list, tally] = [findingList(api, auditAgain), h("span.muted")];
    const element = h(`${tag}.card`, {}, h(header, {}, h("h2", {}, title), tally), list.element);
    return { list, tally, element };
  };
  const sections = {
    mislabelled: section("Probably the wrong name"),
    duplicates: section("Probably the same person"),
    answered: section("Marked as right", ["details", "summary"]),
  };
  const ending = h("div.ending");
  const { mislabelled, duplicates, answered } = sections;
  const findings = h(
    "div.stack",
    {},
    mislabelled.element,
    duplicates.element,
    ending,
    answered.element,
  );

  /** One change can make any row untrue, so the rows wait until the server has looked again. */
  async function auditAgain() {
    if (signal.aborted) return;
    const current = nextAudit();
    for (const each of findings.querySelectorAll(".actions button")) each.disabled = true;
    try {
      const audit = await api.audit();
      // The row that was last used stays under the pointer, even if new rows appear above it.
      const row = document.activeElement.closest(".finding") ?? document.body;
      if (!current.aborted) keepingPlace(row, () => show(audit));
    } catch (error) {
      if (current.aborted) return;
      const retry = button("Try again", auditAgain);
      fill(ending, emptyState("warning", "These rows may be out of date", explain(error), retry));
      toast(`The audit could not be repeated. ${explain(error)}`, "bad");
    }
  }

  function show(audit) {
    const found = findingsOf(api, audit);
    for (const [name, { list, tally, element }] of Object.entries(sections)) {
      list.update(found[name]);
      tally.textContent = number(found[name].length);
      element.hidden = list.isEmpty();
    }
    const checked = `${count(audit.model.faces, "face")} of ${count(audit.model.people, "person")}`;
    const clean = !found.mislabelled.length && !found.duplicates.length;
    fill(
      ending,
      clean && emptyState("audit", "Nothing to put right", `The audit looked at ${checked}.`),
    );
  }

  show(first);
  return h("div", {}, top, findings);
}
