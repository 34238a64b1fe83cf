// Lets files be dropped anywhere on the page.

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
      onFiles([...dataTransfer.files]);
    }),
  );
}
