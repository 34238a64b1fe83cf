// The stored stories, newest first, and with a query also the moments that match it.

import { exportLibrary, listEvents, listStories, search } from "./api.js";
import { momentCard, storyCard } from "./cards.js";
import { h, keepingFocus } from "./dom.js";
import { apiFilters, eventChips, filterBar } from "./filters.js";
import { toast } from "./messages.js";
import { remember } from "./router.js";
import { blank, button, heading } from "./widgets.js";
import { label } from "./wording.js";

const PAGE_SIZE = 24;
const DOWNLOAD_MS = 60_000;

export async function libraryView({ query, signal }) {
  const filters = apiFilters(query);
  const [events, moments, stories] = await Promise.all([
    listEvents(),
    query.q ? search({ ...filters, limit: PAGE_SIZE }) : [],
    storyGrid(filters, signal, () => recount(query, signal).catch((error) => toast(error.message))),
  ]);
  const isFiltered = Object.values(filters).some(Boolean);
  if (!stories && !isFiltered) return { content: welcome() };
  const title = query.q ? `“${query.q}”` : query.event ? label(query.event) : "Your stories";
  const exportButton = button("Export all", { onclick: download }, "download");
  const content = [
    h("div.page-head", {}, heading(title), stories && !isFiltered && exportButton),
    filterBar(events, query),
    moments.length > 0 &&
      h("section", {}, h("h2", {}, "Moments"), h("ul.grid.moments", {}, moments.map(momentCard))),
    stories &&
      h(
        "section",
        {},
        query.q ? h("h2", {}, "Stories with these words") : h("h2.unseen", {}, "Stories"),
        stories,
      ),
    !stories && !moments.length && nothingFound(query),
  ];
  return { content };
}

async function recount(query, signal) {
  const chips = eventChips(await listEvents(), query);
  if (!signal.aborted) keepingFocus(() => document.querySelector("nav.chips")?.replaceWith(chips));
}

/** Null if there are no stories. After the back button it has as many pages as it had before. */
async function storyGrid(filters, signal, onEnded) {
  const grid = h("ul.grid");
  const more = button("Show more", { class: "button more", onclick: showMore });
  const pagesBefore = history.state?.pages ?? 1;
  let cursor = null;
  let pages = 0;

  async function addPage() {
    const page = await listStories({ ...filters, cursor, limit: PAGE_SIZE });
    // Made oldest first, which is the order in which their progress will move.
    const cards = page.items.reverse().map((story) => storyCard(story, signal, onEnded));
    grid.append(...cards.reverse());
    cursor = page.next_cursor;
    more.hidden = !cursor;
    pages += 1;
    return cards;
  }

  async function showMore() {
    more.disabled = true;
    try {
      const [first] = await addPage();
      first?.querySelector("a").focus();
      if (!signal.aborted) remember({ pages });
    } catch (error) {
      toast(error.message);
    }
    more.disabled = false;
  }

  do await addPage();
  while (cursor && pages < pagesBefore);
  return grid.children.length ? [grid, more] : null;
}

async function download() {
  try {
    const href = URL.createObjectURL(await exportLibrary());
    h("a", { href, download: "storyreel.jsonl" }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
  } catch (error) {
    toast(error.message);
  }
}

function welcome() {
  return blank(
    "film",
    heading("Every video has a story"),
    "Drop a home video or a few photos on this page. Storyreel writes their story, and helps you find any moment again.",
    h("a.button.primary", { href: "#/add" }, "Add videos or photos"),
  );
}

function nothingFound({ q }) {
  const advice = q
    ? "Describe what can be seen, such as “a dog on the beach”."
    : "No story is of that kind and date.";
  return blank("search", h("h2", {}, "Nothing found"), advice, h("a.button", { href: "#/" }, "All stories"));
}
