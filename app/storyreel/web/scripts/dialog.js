// Forms that stay open, with the reason, until the server has accepted them.

import { h } from "./dom.js";
import { button } from "./widgets.js";

/** `submit` gets the fields' values by name. What it throws is shown. */
export function form({ fields, confirm, isDangerous, submit, cancel }) {
  const alert = h("p.error", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    alert.replaceChildren();
    try {
      await submit(Object.fromEntries(new FormData(element)));
    } catch (error) {
      alert.textContent = error.message;
    }
    element.ariaBusy = null;
  };
  const actions = h(
    "div.actions",
    {},
    cancel && button("Cancel", { onclick: cancel }),
    button(confirm, { type: "submit", class: `button ${isDangerous ? "danger" : "primary"}` }),
  );
  const element = h("form.form", { onsubmit }, fields, alert, actions);
  return element;
}

/** Shows `dialog` until it is closed, or the user goes to another view. */
export function showModal(dialog) {
  const closed = new AbortController();
  dialog.addEventListener("close", () => {
    closed.abort();
    dialog.remove();
  });
  addEventListener("hashchange", () => dialog.close(), { signal: closed.signal });
  document.body.appendChild(dialog).showModal();
}

/** A `form` in a dialog. `then` gets what `submit` gave, once the dialog has handed back the focus. */
export function ask({ title, text, submit, then, ...options }) {
  const finish = async (values) => {
    const result = await submit(values);
    dialog.close();
    then(result);
  };
  const dialog = h(
    "dialog",
    { "aria-label": title },
    h("h2", {}, title),
    text && h("p", {}, text),
    form({ ...options, submit: finish, cancel: () => dialog.close() }),
  );
  showModal(dialog);
}
