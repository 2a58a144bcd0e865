// Questions, on the browser's modal dialog, which holds the focus and closes on Escape.

import { button, field, form, nameInput } from "./controls.js";
import { h } from "./dom.js";

/**
 * Resolves to true once `submit` has succeeded, or to false if cancelled. A failure is shown in
 * the dialog, which stays open. A `body` that is a function is given the way to accept.
 */
export function dialog({ title, body, action, kind = "primary", submit = () => {}, wide }) {
  const accept = () => element.close("accepted");
  const cancel = () => element.close();
  const element = h(
    "dialog",
    { "aria-label": title, class: wide && "wide" },
    form(
      async () => {
        await submit();
        accept();
      },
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
      resolve(element.returnValue === "accepted");
    }),
  );
}

/** Resolves to the label that `submit` took, or to undefined if cancelled. */
export async function askName(api, { text, value, submit, ...question }) {
  const { element, label } = nameInput(api, { value });
  let answer;
  async function take() {
    answer = await label();
    await submit?.(answer);
  }
  const body = [text && h("p", {}, text), field("Name", element)];
  if (await dialog({ ...question, body, submit: take })) return answer;
}
