// Follows a story while it is told.

import { getStory, progressUrl } from "./api.js";
import { h } from "./dom.js";
import { timeLeft } from "./wording.js";

const RETRY_MS = 2000;
const STAGES = {
  watching: "Looking at the pictures",
  choosing: "Choosing the moments",
  writing: "Writing the story",
};

// A browser opens six connections to a host, for all its tabs. So a hidden tab holds no stream, and a
// visible one follows a single story of each kind at a time, as the server tells them.
const lanes = { video: Promise.resolve(), photos: Promise.resolve() };

export function isUnfinished({ status }) {
  return status === "queued" || status === "running";
}

/** A live progress bar. `onEnd` gets the story once it is done or has failed, or null if it was deleted. */
export function progressMeter(story, signal, onEnd) {
  const stageText = h("span", { role: "status" });
  const figures = h("span.figures");
  const bar = h("progress", { "aria-label": "Telling the story" });
  const update = ({ progress, stage, eta_s }) => {
    const doing = STAGES[stage] ?? "Waiting for its turn";
    if (stageText.textContent !== doing) stageText.textContent = doing;
    figures.textContent = [stage && `${Math.floor(progress * 100)}%`, eta_s && timeLeft(eta_s)]
      .filter(Boolean)
      .join(" · ");
    bar.value = progress;
  };
  update(story);
  lanes[story.kind] = lanes[story.kind]
    .then(() => follow(story.id, update, signal, onEnd))
    .catch(reportError);
  return h("div.meter", {}, bar, h("p", {}, stageText, figures));
}

async function follow(id, update, signal, onEnd) {
  while (!signal.aborted) {
    if (!document.hidden) {
      await listen(id, update, signal);
      if (signal.aborted) return;
      // A stream also ends when the server restarts or the session does. Only the story can tell.
      const story = await getStory(id).catch(({ status }) => (status === 404 ? null : { status: "queued" }));
      if (!signal.aborted && !(story && isUnfinished(story))) return onEnd(story);
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

async function listen(id, update, signal) {
  const source = new EventSource(progressUrl(id));
  const listening = new AbortController();
  source.addEventListener("progress", ({ data }) => update(JSON.parse(data)));
  await new Promise((resolve) => {
    for (const type of ["done", "failed", "error"]) source.addEventListener(type, resolve);
    signal.addEventListener("abort", resolve, { signal: listening.signal });
    document.addEventListener("visibilitychange", resolve, { signal: listening.signal });
  });
  listening.abort();
  source.close();
}
