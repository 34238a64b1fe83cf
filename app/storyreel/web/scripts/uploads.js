// Sends uploads one after another, and shows them in a tray while the user goes on browsing.

import { upload } from "./api.js";
import { fill, h, keepingFocus } from "./dom.js";
import { announce, toast } from "./messages.js";
import { go, here, link, refresh } from "./router.js";
import { button, iconButton } from "./widgets.js";
import { counted } from "./wording.js";

const tray = document.getElementById("uploads");
let queue = Promise.resolve();
let unsent = 0;
let arrived = [];

addEventListener("beforeunload", (event) => unsent && event.preventDefault());

/** `onEnd` is told whether the server took the files, after each attempt. */
export function send(kind, files, onEnd) {
  const name = kind === "video" ? files[0].name : counted(files.length, "photo");
  const cancelled = new AbortController();
  const bar = h("progress", { value: 0, "aria-label": `Uploading ${name}` });
  const state = h("p", {}, "Waiting");
  const body = h("div.meter", {}, bar, state);
  const dismiss = () => {
    cancelled.abort();
    keepingFocus(() => row.remove());
  };
  const row = h(
    "div.upload",
    {},
    h("strong", {}, name),
    iconButton(`Cancel ${name}`, { onclick: dismiss }, "close"),
    body,
  );
  const onFraction = (fraction) => {
    bar.value = fraction;
    state.textContent = fraction < 1 ? `Uploading · ${Math.floor(fraction * 100)}%` : "Checking";
  };
  const retry = () => {
    dismiss();
    send(kind, files, onEnd);
  };
  const run = async () => {
    try {
      arrived.push(await upload(kind, files, onFraction, cancelled.signal));
      dismiss();
      announce(`${name} is uploaded.`);
      return true;
    } catch (error) {
      const isTheFilesFault = error.status === 422;
      fill(
        body,
        h("p.error", { role: "alert" }, error.message),
        !isTheFilesFault && button("Try again", { onclick: retry }),
      );
      return false;
    } finally {
      unsent -= 1;
    }
  };
  unsent += 1;
  tray.append(row);
  const cancellation = new Promise((resolve) => cancelled.signal.addEventListener("abort", resolve));
  const ended = Promise.race([queue, cancellation]).then(run).then(onEnd);
  queue = queue.then(() => ended);
}

/** Once nothing is left to send, shows what came of it, unless that would take the user from other work. */
export function showArrivals(isBusy) {
  if (unsent || !arrived.length) return;
  const { path } = here();
  if (path === "/add" && !isBusy) go(arrived.length === 1 ? link(`/stories/${arrived[0].id}`) : link("/"));
  else toast(`${counted(arrived.length, "story", "stories")} added to your library.`);
  if (path === "/") refresh();
  arrived = [];
}
