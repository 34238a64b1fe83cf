// Each sentence with its picture, to open or to correct.

import { form } from "./dialog.js";
import { fill, h, icon } from "./dom.js";
import { iconButton, picture } from "./widgets.js";
import { placeOf } from "./wording.js";

// A seek lands on a frame, which can be a little before the time that was asked for.
const SLACK_S = 0.05;

export class Storyboard {
  #sentences;

  /** `onOpen` gets a sentence. `onCorrect` gets a position and a text, and gives the sentence as saved. */
  constructor(sentences, handlers) {
    this.#sentences = sentences;
    const panels = sentences.map((sentence, position) => panel(sentence, position, handlers));
    this.element = h("ol.storyboard", { "aria-label": "Storyboard" }, panels);
  }

  positionAt(seconds) {
    return Math.max(
      0,
      this.#sentences.findLastIndex(({ start_s }) => start_s <= seconds + SLACK_S),
    );
  }

  /** Marks one panel as the current one, and gives it. */
  mark(position) {
    for (const [index, panel] of [...this.element.children].entries())
      panel.ariaCurrent = index === position ? "true" : null;
    return this.element.children[position];
  }
}

function panel(sentence, position, { onOpen, onCorrect }) {
  const element = h("li");
  const frame = h("span.frame", {}, picture(sentence.thumbnail_url), h("span.play", {}, icon("play")));
  const place = placeOf(sentence, sentence.start_s);
  const pencil = iconButton(`Correct sentence ${position + 1}`, { onclick: edit }, "pencil");

  function show() {
    const overline = h(
      "span.overline",
      {},
      h("b", {}, place),
      sentence.corrected && h("span", {}, "Corrected"),
    );
    const words = h("span.words", {}, overline, h("span.sentence", { dir: "auto" }, sentence.text));
    return fill(
      element,
      h("button.panel", { type: "button", onclick: () => onOpen(sentence) }, frame, words),
      pencil,
    );
  }

  function close() {
    show();
    pencil.focus();
  }

  function edit() {
    const submit = async ({ text }) => {
      sentence = await onCorrect(position, text);
      close();
    };
    const onkeydown = (event) => {
      if (event.isComposing) return;
      if (event.key === "Escape") close();
      if (event.key !== "Enter") return;
      event.preventDefault();
      input.form.requestSubmit();
    };
    const attributes = {
      name: "text",
      rows: 3,
      required: true,
      dir: "auto",
      "aria-label": `Sentence ${position + 1}`,
    };
    const input = h("textarea", { ...attributes, onkeydown }, sentence.text);
    fill(element, h("div.panel", {}, frame, form({ fields: input, confirm: "Save", submit, cancel: close })));
    input.focus();
    input.selectionStart = input.value.length;
  }

  return show();
}
