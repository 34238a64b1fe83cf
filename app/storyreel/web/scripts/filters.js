// The library's filters: as the address has them, as the API takes them, and as controls.

import { form } from "./dialog.js";
import { h } from "./dom.js";
import { go, link } from "./router.js";
import { field, menu, select } from "./widgets.js";
import { day, label } from "./wording.js";

const DATES = [
  ["filmed", "Filmed"],
  ["added", "Added"],
];

/** People count the last day in, and the API does not. A day of adding is the browser's day. */
export function apiFilters({ q, event, by, from, to }) {
  const midnight = (date, daysLater, zone) => {
    const moment = new Date(`${date}T00:00${zone}`);
    if (zone) moment.setUTCDate(moment.getUTCDate() + daysLater);
    else moment.setDate(moment.getDate() + daysLater);
    return moment.toJSON() ?? date;
  };
  const dates =
    by === "added"
      ? { created_after: from && midnight(from, 0, ""), created_before: to && midnight(to, 1, "") }
      : { captured_after: from, captured_before: to && midnight(to, 1, "Z").slice(0, 10) };
  return { q, event_type: event, ...dates };
}

export function filterBar(events, query) {
  return h("div.filters", {}, eventChips(events, query), dateMenu(query));
}

export function eventChips(events, query) {
  const chip = (event, text, count) =>
    h(
      "a.chip",
      {
        id: `event-${event ?? "all"}`,
        href: link("/", { ...query, event }),
        "aria-current": event === query.event && "true",
      },
      text,
      // The counts are of the whole library.
      !(query.q || query.from || query.to) && h("span", {}, count.toLocaleString()),
    );
  const used = events.filter(({ event_type, count }) => count || event_type === query.event);
  return h(
    "nav.chips",
    { "aria-label": "Event types" },
    chip(
      undefined,
      "All",
      events.reduce((sum, { count }) => sum + count, 0),
    ),
    used
      .sort((a, b) => b.count - a.count)
      .map(({ event_type, count }) => chip(event_type, label(event_type), count)),
  );
}

function dateMenu(query) {
  const { by, from, to } = query;
  const date = (name) => h("input", { type: "date", name, value: query[name], max: "9998-12-31" });
  const fields = [
    field("Date", select("by", DATES, by)),
    field("From", date("from")),
    field("To", date("to")),
    h("p.hint", {}, "Only files that record when they were filmed are found by that date."),
    (from || to) && h("a", { href: link("/", { ...query, by: null, from: null, to: null }) }, "Any date"),
  ];
  const panel = form({ fields, confirm: "Apply", submit: (dates) => go(link("/", { ...query, ...dates })) });
  const range =
    from && to
      ? `${day(from)} – ${day(to)}`
      : from
        ? `From ${day(from)}`
        : to
          ? `Until ${day(to)}`
          : "Any date";
  return menu("dates", range, "calendar", panel);
}
