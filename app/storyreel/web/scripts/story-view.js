// One story: being told, failed, or as a storyboard beside its video.

import { correct, getStory } from "./api.js";
import { fill, h, icon, keepingFocus } from "./dom.js";
import { enlarge } from "./lightbox.js";
import { announce, toast } from "./messages.js";
import { Player } from "./player.js";
import { isUnfinished, progressMeter } from "./progress.js";
import { link, refresh } from "./router.js";
import { storyActions } from "./story-actions.js";
import { Storyboard } from "./storyboard.js";
import { blank, heading, notice } from "./widgets.js";
import { dateOf, label, lengthOf, titleOf } from "./wording.js";

export async function storyView({ id, query, signal }) {
  const story = await getStory(id);
  const onEnd = (ended) => {
    if (ended?.status === "done" && !ended.error) announce("The story is ready.");
    // Redrawing now would throw away a correction that is being typed.
    if (document.querySelector("main textarea, dialog[open]"))
      fill(meter, h("a", { href: location.hash, onclick: refresh }, "Show the new story"));
    else refresh();
  };
  const meter = isUnfinished(story) && progressMeter(story, signal, onEnd);
  if (!story.sentences.length) {
    const state = meter
      ? blank(
          "film",
          h("h2", {}, "Telling the story"),
          "You can leave this page. The story will be in your library.",
          meter,
        )
      : blank("alert", h("h2", {}, "This story could not be told"), story.error.detail);
    return { content: [header(story), state] };
  }
  const { content, onShown } = screening(story, query, signal);
  const notes = [
    meter && h("div.retelling", {}, meter),
    story.error && notice(`It could not be told again. ${story.error.detail}`),
    ...story.warnings.map((warning) => notice(warning)),
  ];
  return { content: [header(story), ...notes, content], onShown };
}

function header(story) {
  const onCorrected = (corrected) => {
    keepingFocus(() => element.replaceWith(header(corrected)));
    document.title = `${corrected.title} · Storyreel`;
    toast("Saved.");
  };
  const { event_type: event, activity } = story;
  const facts = [activity && label(activity), dateOf(story), lengthOf(story)]
    .filter(Boolean)
    .map((fact) => h("span", {}, fact));
  const element = h(
    "header.story-head",
    {},
    h("a.back", { href: link("/") }, icon("left"), "All stories"),
    h(
      "div",
      {},
      heading(titleOf(story)),
      h("p.overline", {}, event && h("a", { href: link("/", { event }) }, label(event)), facts),
    ),
    storyActions(story, onCorrected),
  );
  return element;
}

/** The storyboard, with the player for as long as the video can be played. */
function screening(story, { t, photo }, signal) {
  const board = new Storyboard(story.sentences, {
    onOpen: (sentence) =>
      player ? player.playFrom(sentence.start_s) : enlarge(sentence, story.files[sentence.photo_index]?.url),
    onCorrect: async (position, text) => {
      // With its times, so that the server refuses it if a new telling has put another sentence there.
      const { start_s, end_s } = story.sentences[position];
      const { sentences } = await correct(story.id, { sentences: [{ position, text, start_s, end_s }] });
      player?.loadSubtitles();
      toast("Saved.");
      return sentences[position];
    },
  });
  const onFailure = (...reason) => {
    player = null;
    fill(content, notice(...reason), board.element).classList.remove("with-player");
    if (content.isConnected) onShown();
  };
  const onTime = (seconds) => board.mark(board.positionAt(seconds));
  let player = story.kind === "video" ? new Player(story, { onTime, onFailure, signal }) : null;
  const content = player
    ? h("div.screening.with-player", {}, h("div.screen", {}, player.element), board.element)
    : h("div.screening", {}, board.element);

  /** Goes to the moment that the address names. */
  function onShown() {
    const seconds = Number.parseFloat(t);
    const isTimed = Number.isFinite(seconds);
    board.mark(isTimed ? board.positionAt(seconds) : photo - 1)?.scrollIntoView({ block: "nearest" });
    if (isTimed) player?.playFrom(seconds);
  }

  return { content, onShown };
}
