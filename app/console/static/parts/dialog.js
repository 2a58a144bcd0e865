// Questions, on the browser's modal dialog, which holds the focus and closes on Escape.

import { explain } from "../words.js";
import { button, field, form, nameInput } from "./controls.js";
import { h } from "./dom.js";
import { toast } from "./toast.js";

/**
 * Resolves to true once `submit` has succeeded, or to false if cancelled. A failure is shown in
 * the dialog, which stays open. If `body` is a function, it gets a callback that accepts.
 *
 * `check` comes first and must change nothing, so it can be cancelled. `submit` cannot: if the
 * dialog is closed meanwhile, this still waits for the outcome, and shows it in a toast.
 */
export function dialog({ title, body, action, kind = "primary", check, submit, wide }) {
  const accept = () => element.close("accepted");
  const cancel = () => element.close();
  let underWay;

  async function onsubmit() {
    await check?.();
    if (!element.open) return;
    try {
      await (underWay = submit?.());
      accept();
    } finally {
      if (element.open) underWay = undefined; // otherwise closing still has to report it
    }
  }

  const element = h(
    "dialog",
    { "aria-label": title, class: wide && "wide" },
    form(
      onsubmit,
      h("h2", {}, title),
      typeof body === "function" ? body(accept) : body,
      h(
        "footer.actions",
        {},
        button("Cancel", cancel),
        action && h("button.button", { class: kind }, action),
      ),
    ),
  );
  document.body.append(element);
  element.showModal();
  element.querySelector("input")?.select();
  addEventListener("hashchange", cancel);
  return new Promise((resolve) =>
    element.addEventListener("close", () => {
      removeEventListener("hashchange", cancel);
      element.remove();
      resolve(element.returnValue === "accepted" || (underWay ? outcome(action, underWay) : false));
    }),
  );
}

async function outcome(action, request) {
  toast(`“${action}” was already sent, and cannot be cancelled. Waiting for the server…`, "bad");
  try {
    await request;
    toast(`“${action}” went through.`);
    return true;
  } catch (error) {
    toast(`“${action}” failed. ${explain(error)}`, "bad");
    return false;
  }
}

/**
 * Resolves to the label of the name given, or to undefined if cancelled. `check` and `submit` get
 * that label, and the name as it was typed.
 */
export async function askName(api, { text, value, check, submit, ...question }) {
  const { input, element, label } = nameInput(api, { value });
  let answer;
  const accepted = await dialog({
    ...question,
    body: [text && h("p", {}, text), field("Name", element)],
    async check() {
      answer = [await label(), input.value.trim().normalize()];
      await check?.(...answer);
    },
    submit: () => submit?.(...answer),
  });
  if (accepted) return answer[0];
}
