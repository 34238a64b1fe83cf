// Plays a story's video, with the story as its subtitles.

import { checkOriginal, exportUrl } from "./api.js";
import { h } from "./dom.js";

const NOT_KEPT = "The original video is not kept, so here is the story in pictures.";
const BROKE_OFF = "The video broke off, so here is the story in pictures. Reload the page to try again. ";
const UNPLAYABLE = "This browser cannot play the video's format, so here is the story in pictures. ";

export class Player {
  #id;

  /** `onFailure` gets the reason, as text and links. */
  constructor(story, { onTime, onFailure, signal }) {
    const [{ url, name }] = story.files;
    const fail = () => {
      const reason = this.element.videoWidth ? BROKE_OFF : UNPLAYABLE;
      this.#release();
      checkOriginal(url).then(
        () => onFailure(reason, h("a", { href: url, download: name }, "Download the original")),
        (problem) =>
          onFailure(`The video cannot be played, so here is the story in pictures. ${problem.message}`),
      );
    };
    this.#id = story.id;
    this.element = h("video", {
      src: url,
      poster: story.sentences[0].thumbnail_url,
      controls: true,
      playsinline: true,
      preload: "metadata",
      "aria-label": name,
      onerror: fail,
      // A browser that knows only the sound's codec plays on without a picture.
      onloadedmetadata: () => this.element.videoWidth || fail(),
      ontimeupdate: () => this.element.readyState && onTime(this.element.currentTime),
    });
    this.loadSubtitles();
    if (!url) queueMicrotask(() => onFailure(NOT_KEPT));
    signal.addEventListener("abort", () => this.#release());
  }

  loadSubtitles() {
    const isOff = this.element.textTracks[0]?.mode === "disabled";
    const track = h("track", {
      kind: "subtitles",
      label: "Story",
      srclang: "en",
      src: exportUrl(this.#id, "vtt"),
    });
    this.element.replaceChildren(track);
    track.track.mode = isOff ? "disabled" : "showing";
  }

  playFrom(seconds) {
    this.element.currentTime = seconds;
    // Before the first click a browser may refuse. The video then waits at that moment.
    this.element.play().catch(() => {});
  }

  /** Or the browser keeps its connection, and goes on downloading. */
  #release() {
    this.element.removeAttribute("src");
    this.element.load();
  }
}
