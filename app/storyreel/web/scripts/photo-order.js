// Photos to put in order: by dragging with a mouse or a finger, with the arrow keys, or with buttons.

import { h, keepingFocus } from "./dom.js";
import { announce } from "./messages.js";
import { iconButton, picture } from "./widgets.js";

const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
const SCROLL_EDGE_PX = 48;

export class PhotoOrder {
  element = h("ol.photo-order", { "aria-label": "Photos, in the story's order" });
  #files = new WeakMap();
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
  }

  get files() {
    return this.#tiles.map((tile) => this.#files.get(tile));
  }

  get #tiles() {
    return [...this.element.children];
  }

  add(files) {
    this.element.append(...files.map((file) => this.#tile(file)));
    this.#onChange();
  }

  remove(files) {
    keepingFocus(() => {
      for (const tile of this.#tiles.filter((tile) => files.includes(this.#files.get(tile)))) {
        URL.revokeObjectURL(tile.querySelector("img").src);
        tile.remove();
      }
      this.#onChange();
    });
  }

  #tile(file) {
    const step = (by) => this.#move(tile, this.#tiles.indexOf(tile) + by);
    const onkeydown = (event) => {
      if (!(event.key in STEPS) || event.altKey || event.metaKey) return;
      event.preventDefault();
      step(STEPS[event.key]);
      tile.scrollIntoView({ block: "nearest" });
    };
    const tile = h(
      "li",
      { onkeydown, onpointerdown: (event) => this.#drag(tile, event) },
      h("div.frame", {}, h("span.name", {}, file.name), picture(URL.createObjectURL(file))),
      iconButton(
        `Remove ${file.name}`,
        { class: "icon-button remove", onclick: () => this.remove([file]) },
        "close",
      ),
      h(
        "div.movers",
        {},
        iconButton(`Move ${file.name} earlier`, { onclick: () => step(-1) }, "left"),
        iconButton(
          `Move ${file.name} with the arrow keys, or drag it`,
          { class: "icon-button grip" },
          "grip",
        ),
        iconButton(`Move ${file.name} later`, { onclick: () => step(1) }, "right"),
      ),
    );
    this.#files.set(tile, file);
    return tile;
  }

  /** Moves the others around `tile`, which so keeps the focus and the pointer. */
  #move(tile, position) {
    const others = this.#tiles.filter((other) => other !== tile);
    if (position < 0 || position > others.length) return;
    tile.before(...others.slice(0, position));
    tile.after(...others.slice(position));
    announce(`${this.#files.get(tile).name} is now photo ${position + 1} of ${others.length + 1}.`);
  }

  /** A finger drags only by the grip, so that it can still scroll the page. */
  #drag(tile, { target, pointerType, button }) {
    const isHeld = target.closest(".grip") || (pointerType === "mouse" && !target.closest("button"));
    if (!isHeld || button !== 0) return;
    const dragging = new AbortController();
    const follow = ({ clientX, clientY }) => {
      const over = document.elementFromPoint(clientX, clientY)?.closest(".photo-order > li");
      if (over && over !== tile) this.#move(tile, this.#tiles.indexOf(over));
      scrollBy(
        0,
        (Math.min(clientY - SCROLL_EDGE_PX, 0) + Math.max(clientY + SCROLL_EDGE_PX - innerHeight, 0)) / 2,
      );
    };
    const release = () => {
      dragging.abort();
      tile.classList.remove("lifted");
    };
    tile.classList.add("lifted");
    addEventListener("pointermove", follow, { signal: dragging.signal });
    for (const type of ["pointerup", "pointercancel"])
      addEventListener(type, release, { signal: dragging.signal });
  }
}
