// One picture, as large as the screen allows.

import { showModal } from "./dialog.js";
import { h } from "./dom.js";
import { iconButton } from "./widgets.js";

/** Shows the thumbnail where there is no original, or the browser cannot read it. */
export function enlarge({ text, thumbnail_url }, originalUrl) {
  const image = h("img", { src: originalUrl ?? thumbnail_url, alt: "" });
  image.addEventListener("error", () => (image.src = thumbnail_url), { once: true });
  const dialog = h(
    "dialog.lightbox",
    { "aria-label": "Picture", onclick: () => dialog.close() },
    iconButton("Close", {}, "close"),
    h("figure", {}, image, h("figcaption", { dir: "auto" }, text)),
  );
  showModal(dialog);
}
