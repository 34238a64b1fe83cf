// Wires the views to their addresses, and the parts of the page that are always there.

import { addFiles, addView } from "./add-view.js";
import { signOut } from "./api.js";
import { acceptDrops } from "./drop.js";
import { libraryView } from "./library-view.js";
import { go, here, link, route } from "./router.js";
import { offerSignOut } from "./session.js";
import { storyView } from "./story-view.js";

const searchForm = document.getElementById("search");

function showQuery() {
  searchForm.elements.q.value = here().query.q ?? "";
}

searchForm.addEventListener("submit", (event) => {
  event.preventDefault();
  const { path, query } = here();
  go(link("/", { ...(path === "/" && query), q: searchForm.elements.q.value.trim() }));
});
addEventListener("hashchange", showQuery);
showQuery();

offerSignOut(() => signOut().finally(() => location.reload()));
acceptDrops(addFiles);
route([
  [/^\/$/, libraryView],
  [/^\/add$/, addView],
  [/^\/stories\/(?<id>\w+)$/, storyView],
]);
