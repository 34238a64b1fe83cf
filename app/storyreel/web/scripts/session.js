// Trades the API key for a session. The key itself is kept nowhere.

import { form } from "./dialog.js";
import { h } from "./dom.js";
import { field } from "./widgets.js";

const PROOF = "Storyreel-Proof";

const signOutButton = document.getElementById("sign-out");
let signingIn = null;

/** The half of a session that, unlike its cookie, no other port of this host ever sees. */
export function sessionHeaders() {
  const proof = localStorage.getItem(PROOF);
  return proof ? { [PROOF]: proof } : {};
}

/** Covers the page until `trade(key)` gives a session. Requests refused meanwhile wait for the same one. */
export function signIn(trade) {
  signingIn ??= new Promise((resolve) => {
    const submit = async ({ key }) => {
      localStorage.setItem(PROOF, (await trade(key)).headers.get(PROOF));
      signOutButton.hidden = false;
      signingIn = null;
      dialog.close();
      resolve();
    };
    const key = h("input", {
      name: "key",
      type: "password",
      autocomplete: "current-password",
      required: true,
    });
    const dialog = h(
      "dialog.sign-in",
      { "aria-label": "Sign in", onclose: () => (signingIn ? dialog.showModal() : dialog.remove()) },
      h("img", { src: "/assets/icon.svg", alt: "" }),
      h("h2", {}, "Welcome to Storyreel"),
      h("p", {}, "These stories are private. Whoever runs this server has the key."),
      form({ fields: field("API key", key), confirm: "Sign in", submit }),
    );
    document.body.appendChild(dialog).showModal();
  });
  return signingIn;
}

export function offerSignOut(onclick) {
  signOutButton.hidden = !localStorage.getItem(PROOF);
  signOutButton.addEventListener("click", onclick);
}

export function forgetSession() {
  localStorage.removeItem(PROOF);
}
