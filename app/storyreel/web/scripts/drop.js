// Lets files be dropped anywhere on the page.

import { toast } from "./messages.js";

export function acceptDrops(onFiles) {
  const showTarget = (isShown) => document.body.classList.toggle("dropping", isShown);
  const forFiles = (handle) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    handle(event);
  };
  addEventListener(
    "dragover",
    forFiles(() => showTarget(true)),
  );
  addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || showTarget(false));
  addEventListener(
    "drop",
    forFiles(({ dataTransfer }) => {
      showTarget(false);
      // A folder passes for a file, until its upload breaks off with no reason.
      const dropped = [...dataTransfer.items].filter(({ kind }) => kind === "file");
      const files = dropped.filter((item) => !item.webkitGetAsEntry()?.isDirectory);
      if (files.length < dropped.length)
        toast("Folders are left out. Drop the files inside, or run “storyreel import” on the folder.");
      if (files.length) onFiles(files.map((item) => item.getAsFile()));
    }),
  );
}
