// Keeps the stage, the controls and the strip in step with the history.

import { Cache } from "./cache.js";
import { makeControls } from "./controls.js";
import { byId } from "./dom.js";
import { dismiss } from "./notices.js";
import { Queue } from "./queue.js";
import { Stage } from "./stage.js";
import { Strip } from "./strip.js";
import { Tab } from "./tab.js";
import { Tiles } from "./tiles.js";

const KEPT_IMAGES = 16;
const LANE = "stage";

export class Editor {
  history = null;
  view = null; // what the server says of the current picture
  #queue = new Queue((busy) => (byId("editor").ariaBusy = busy));
  #images = new Cache(KEPT_IMAGES);
  #stage = new Stage();
  #strip;
  #controls;

  constructor(server) {
    Object.assign(this, { server, tab: new Tab(server), tiles: new Tiles(server) });
    this.#strip = new Strip(this.tiles, (choose) => this.goTo(choose));
    this.#controls = makeControls(server.attributes, byId("controls"), {
      drag: (change) => this.#drag(change),
      commit: (change) => this.commit([change]),
    });
  }

  open(history) {
    this.#queue.add(async () => {
      const view = await this.#describe(history.recipe());
      await this.#stage.open(await this.#image(history.recipe(0)), view.frame);
      this.history = history;
      for (const part of document.querySelectorAll("[data-needs-picture]")) part.disabled = false;
      await this.#show(view);
    });
  }

  commit(changes) {
    dismiss();
    this.#queue.add(async () => {
      let { view } = this;
      try {
        if (this.history.steps.length >= this.server.most_steps) {
          throw new Error("This history is full. Export the latent, and open that to go on.");
        }
        view = await this.#describe(this.history.recipe(this.history.current, changes));
        this.history.add(changes);
      } finally {
        await this.#show(view); // after a refusal, this puts the controls back
      }
    });
  }

  /** `choose` picks the step only once earlier edits are done, so an early undo takes back the right one. */
  goTo(choose) {
    if (!this.history) return;
    this.#queue.add(async () => {
      const id = choose(this.history) ?? this.history.current;
      const view = await this.#describe(this.history.recipe(id));
      this.history.goTo(id);
      await this.#show(view);
    });
  }

  undo() {
    this.goTo((history) => history.parent(history.current));
  }

  redo() {
    this.goTo((history) => history.next(history.current));
  }

  /** Calls `action` once the edits that are under way are done. */
  whenSettled(action) {
    this.#queue.add(async () => {
      action();
      this.#sharpen();
    });
  }

  #drag(dragged) {
    const show = async () => {
      await this.#stage.showPreview(await this.server.ask("preview", { ...this.history.recipe(), dragged }, LANE));
    };
    this.#queue.add(show, { disposable: true });
  }

  async #show(view) {
    this.view = view;
    for (const [name, control] of this.#controls) control.show(view.values[name], view.thumbnails[name]);
    byId("report").textContent = view.report?.words ?? this.history.title;
    byId("report").classList.toggle("short", view.report?.on_target === false);
    this.tab.remember(this.history);
    const recipe = this.history.recipe();
    if (!this.#images.has(recipe)) await this.#stage.showPreview(await this.tiles.preview(recipe));
    this.#strip.show(this.history);
    this.#sharpen();
  }

  /** The full picture is slow, and is not worth drawing if something newer is waiting. */
  #sharpen() {
    const show = async () => this.#stage.showFull(await this.#image(this.history.recipe()));
    if (this.history && this.#queue.isEmpty) this.#queue.add(show, { disposable: true });
  }

  #describe(recipe) {
    return this.server.ask("describe", recipe, LANE);
  }

  #image(recipe) {
    return this.#images.get(recipe, () => this.server.ask("image", recipe, LANE));
  }
}
