// Small pictures that can be chosen. They are fetched one at a time and only when in view, so edits hardly wait.

import { Cache } from "./cache.js";
import { element, showBlob } from "./dom.js";
import { Queue } from "./queue.js";
import { ask } from "./server.js";

const KEPT_PREVIEWS = 200;

export class Tiles {
  #previews = new Cache(KEPT_PREVIEWS);
  #queue = new Queue();
  #watchers = new WeakMap();

  preview(recipe) {
    return this.#previews.get(recipe, () => ask("preview", recipe));
  }

  /** `recipe` is a function, since most tiles of a long history never need theirs. `onLoad` may add to the tile. */
  make(recipe, caption, onclick, onLoad = async () => {}) {
    const image = element("img", { alt: "" });
    const thumbnail = element("span", { className: "thumbnail" }, image);
    const label = element("span", { className: "caption" }, caption);
    const tile = element("button", { className: "tile", title: caption, onclick }, thumbnail, label);
    let inView = false;
    const load = async () => {
      if (!inView || !tile.isConnected || image.src) return;
      const preview = await this.preview(recipe());
      await onLoad(tile);
      await showBlob(image, preview);
    };
    const watcher = new IntersectionObserver((entries) => {
      inView = entries.at(-1).isIntersecting;
      if (inView) this.#queue.add(load);
    });
    watcher.observe(tile);
    this.#watchers.set(tile, watcher); // it lives as long as the tile
    return tile;
  }
}
