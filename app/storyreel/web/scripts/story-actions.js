// What can be done with a whole story.

import { correct, deleteStory, exportUrl, listEvents, retell } from "./api.js";
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { toast } from "./messages.js";
import { isUnfinished } from "./progress.js";
import { link, refresh } from "./router.js";
import { button, field, menu, select } from "./widgets.js";
import { label, titleOf } from "./wording.js";

const WRITERS = [
  ["evidence", "Evidence: writes from the picture"],
  ["retrieve", "Retrieve: the fastest"],
];
const PHOTO_WRITERS = [...WRITERS, ["seq2seq", "Seq2seq: reads the photos as a sequence"]];
const DOCUMENTS = [
  ["html", "Web page", "One file, with the pictures"],
  ["md", "Markdown", "For notes and blogs"],
];
const SUBTITLES = [
  ["vtt", "WebVTT subtitles", "For browsers"],
  ["srt", "SRT subtitles", "For players and editors"],
];

/** `onCorrected` gets the story with its new title and event type. */
export function storyActions(story, onCorrected) {
  const isTold = story.sentences.length > 0;
  const canRetell = !isUnfinished(story) && story.files.every(({ url }) => url);
  const onEdit = () => edit(story, onCorrected).catch((error) => toast(error.message));
  return h(
    "div.actions",
    {},
    isTold && button("Edit", { id: "edit", onclick: onEdit }, "pencil"),
    canRetell && button("Tell again", { onclick: () => tellAgain(story) }, "again"),
    isTold && exportMenu(story),
    button("Delete", { id: "delete", onclick: () => confirmDeletion(story) }, "trash"),
  );
}

async function edit(story, onCorrected) {
  const events = (await listEvents()).map(({ event_type }) => [event_type, label(event_type)]);
  // What is sent counts as corrected, and would outlast a better telling.
  const changed = (values) =>
    Object.fromEntries(Object.entries(values).filter(([name, value]) => value !== story[name]));
  ask({
    title: "Edit this story",
    fields: [
      field(
        "Title",
        h("input", { name: "title", value: story.title, required: true, autocomplete: "off", dir: "auto" }),
      ),
      field("Event type", select("event_type", events, story.event_type)),
    ],
    confirm: "Save",
    submit: (values) => correct(story.id, changed(values)),
    then: onCorrected,
  });
}

function tellAgain({ id, kind, writer }) {
  const isVideo = kind === "video";
  const length = h("input", { name: "sentences", type: "number", min: 0, placeholder: "As before" });
  ask({
    title: "Tell it again",
    text: "Your corrections are kept, and the story stays as it is until the new one is ready.",
    fields: [
      field("Writer", select("writer", isVideo ? WRITERS : PHOTO_WRITERS, writer)),
      isVideo && field("About how many sentences (0 lets the video decide)", length),
    ],
    confirm: "Tell again",
    submit: (options) => retell(id, options),
    then: (isStarted) =>
      isStarted ? refresh() : toast("It is already told that way. Choose another writer or length."),
  });
}

function exportMenu({ id, kind }) {
  const item = ([format, name, use]) =>
    h("a", { href: exportUrl(id, format), download: true }, name, h("small", {}, use));
  const formats = kind === "video" ? [...DOCUMENTS, ...SUBTITLES] : DOCUMENTS;
  return menu("export", "Export", "download", h("div.choices", {}, formats.map(item)));
}

function confirmDeletion(story) {
  ask({
    title: `Delete “${titleOf(story)}”?`,
    text: "The story, your corrections and the uploaded files are deleted for good. A video that is read in place from an archive folder stays there.",
    confirm: "Delete",
    isDangerous: true,
    submit: () => deleteStory(story.id),
    then: () => {
      toast("The story is deleted.");
      location.replace(link("/"));
    },
  });
}
