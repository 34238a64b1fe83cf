// Keeps the view in step with the address, so that links, reloading and the back button work.

import { fill, h } from "./dom.js";
import { blank, button, heading } from "./widgets.js";

const main = document.querySelector("main");
let routes = [];
let leaving = new AbortController();

export function link(path, query = {}) {
  const given = new URLSearchParams(
    Object.entries(query).filter(([, value]) => value != null && value !== ""),
  );
  return `#${path}${String(given) && `?${given}`}`;
}

export function here() {
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)/);
  return { path: path || "/", query: Object.fromEntries(new URLSearchParams(query)) };
}

export function go(address) {
  if (address === location.hash) refresh();
  else location.hash = address;
}

/** Notes something for when the user comes back to this place in the history. */
export function remember(facts) {
  history.replaceState({ ...history.state, ...facts }, "");
}

/**
 * `table` has [pattern, view] pairs. A view gets the pattern's groups, the query, and a signal for when it
 * is left. It gives `{content, onShown}`.
 */
export function route(table) {
  routes = table;
  history.scrollRestoration = "manual";
  addEventListener("click", () => remember({ top: scrollY }), { capture: true });
  addEventListener("hashchange", () => show(history.state?.top ?? 0));
  show(0);
}

export function refresh() {
  return show(scrollY);
}

async function show(top) {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  main.ariaBusy = "true";
  const { content, onShown } = await render(signal).catch(failure);
  if (signal.aborted) return;
  const focused = document.activeElement;
  const isFirst = !main.querySelector("h1");
  fill(main, content).ariaBusy = null;
  const title = main.querySelector("h1");
  document.title = `${title.textContent} · Storyreel`;
  if (!isFirst) (document.getElementById(focused.id) ?? title).focus({ preventScroll: true });
  scrollTo(0, top);
  onShown?.();
}

async function render(signal) {
  const { path, query } = here();
  const [pattern, view] = routes.find(([pattern]) => pattern.test(path)) ?? [];
  return view ? view({ ...pattern.exec(path).groups, query, signal }) : failure({ status: 404 });
}

function failure({ status, message }) {
  const home = h("a.button", { href: "#/" }, "All stories");
  const content =
    status === 404
      ? blank(
          "search",
          heading("Nothing is here"),
          "The story may have been deleted, or the link cut short.",
          home,
        )
      : blank(
          "alert",
          heading("That did not work"),
          message,
          button("Try again", { onclick: refresh }, "again"),
          home,
        );
  return { content };
}
