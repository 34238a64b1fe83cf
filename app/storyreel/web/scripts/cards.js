// A story, or a moment in one, as a link in a grid.

import { h, icon, keepingFocus } from "./dom.js";
import { isUnfinished, progressMeter } from "./progress.js";
import { link } from "./router.js";
import { picture } from "./widgets.js";
import { dateOf, label, lengthOf, placeOf, titleOf } from "./wording.js";

const COVER_PICTURES = 3;

/** `onEnded` is called when an unfinished story is told, fails or is deleted. */
export function storyCard(story, signal, onEnded) {
  const redraw = (ended) => {
    keepingFocus(() => (ended ? card.replaceWith(storyCard(ended, signal, onEnded)) : card.remove()));
    onEnded();
  };
  const card = h(
    "li.card",
    {},
    h(
      "a",
      { id: `story-${story.id}`, href: link(`/stories/${story.id}`) },
      h("div.frame.cover", {}, cover(story), badge(story.kind === "video", lengthOf(story))),
      h(
        "p.overline",
        {},
        story.event_type && h("b", {}, label(story.event_type)),
        h("span", {}, dateOf(story)),
      ),
      h("h3", { dir: "auto" }, titleOf(story)),
    ),
    isUnfinished(story) ? progressMeter(story, signal, redraw) : excerpt(story),
  );
  return card;
}

export function momentCard(moment) {
  const { story_id, photo_index, time_s } = moment;
  const isVideo = photo_index === null;
  return h(
    "li.card.moment",
    {},
    h(
      "a",
      { href: link(`/stories/${story_id}`, isVideo ? { t: time_s } : { photo: photo_index + 1 }) },
      h("div.frame", {}, picture(moment.thumbnail_url), badge(isVideo, placeOf(moment, time_s))),
      h("h3", { dir: "auto" }, moment.title),
    ),
    h("p.excerpt", { dir: "auto" }, moment.text),
  );
}

/** Pictures from across the story. */
function cover({ sentences, error }) {
  if (!sentences.length) return icon(error ? "alert" : "film");
  const count = sentences.length < COVER_PICTURES ? 1 : COVER_PICTURES;
  const nth = (_, index) => picture(sentences[Math.floor((index * sentences.length) / count)].thumbnail_url);
  return Array.from({ length: count }, nth);
}

function badge(isVideo, text) {
  return h("span.badge", {}, icon(isVideo ? "play" : "photos"), text);
}

function excerpt({ text, error }) {
  return text
    ? h("p.excerpt", { dir: "auto" }, text)
    : h("p.excerpt.error", {}, `Could not be told. ${error.detail}`);
}
