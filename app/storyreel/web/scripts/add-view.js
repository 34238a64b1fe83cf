// Where a story begins. Videos are sent at once, and photos when they are in order.

import { h, icon } from "./dom.js";
import { announce } from "./messages.js";
import { PhotoOrder } from "./photo-order.js";
import { go, link } from "./router.js";
import { send, showArrivals } from "./uploads.js";
import { button, heading } from "./widgets.js";
import { counted } from "./wording.js";

// Browsers know no media type for some of what cameras write.
const PHOTO_NAME = /\.(heic|heif|avif)$/i;
const ACCEPTED = "video/*,image/*,.heic,.heif,.avif,.mkv,.mts,.m2ts,.mod,.vob,.dv,.flv,.3gp";

// These outlive the view, so that a look at the library loses no work.
const photos = new PhotoOrder(() => (draft.hidden = !photos.files.length));
const tellButton = button("Tell their story", { class: "button primary", onclick: sendPhotos });
const draft = h(
  "section.draft",
  { hidden: true },
  h("h2", {}, "Put the photos in order"),
  h("p", {}, "Drag them, or use the arrows. Each photo gets one sentence."),
  photos.element,
  h("div.actions", {}, button("Clear", { onclick: () => photos.remove(photos.files) }), tellButton),
);

export function addView() {
  const onchange = () => {
    addFiles([...picker.files]);
    picker.value = "";
  };
  const picker = h("input", { type: "file", multiple: true, accept: ACCEPTED, hidden: true, onchange });
  const zone = h(
    "div.drop-zone",
    {},
    h("div.prints", {}, h("span", {}, icon("photos")), h("span", {}, icon("film"))),
    h("h2", {}, "Drop videos or photos here"),
    h("p", {}, "Each video becomes a story of its own. Photos become one story together."),
    button("Choose files", { id: "choose", class: "button primary", onclick: () => picker.click() }),
    picker,
  );
  return { content: h("div.add", {}, heading("New story"), zone, draft) };
}

export function addFiles(files) {
  const pictures = files.filter(({ type, name }) => type.startsWith("image/") || PHOTO_NAME.test(name));
  for (const file of files) if (!pictures.includes(file)) send("video", [file], onUploadEnd);
  photos.add(pictures);
  if (pictures.length) announce(`${counted(pictures.length, "photo")} added.`);
  go(link("/add"));
}

function sendPhotos() {
  const { files } = photos;
  draft.inert = true;
  send("photos", files, (isTaken) => {
    draft.inert = false;
    if (isTaken) photos.remove(files);
    onUploadEnd();
  });
}

function onUploadEnd() {
  showArrivals(!draft.hidden);
}
