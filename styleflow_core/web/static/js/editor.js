// Keeps the stage, the controls and the strip in step with the history.

import { Brush } from "./brush.js";
import { Cache } from "./cache.js";
import { makeControls } from "./controls.js";
import { byId, element } from "./dom.js";
import { dismiss } from "./notices.js";
import { Queue } from "./queue.js";
import { ask, modelOf, served } from "./server.js";
import { Stage } from "./stage.js";
import { Strip } from "./strip.js";
import { Tab } from "./tab.js";
import { Tiles } from "./tiles.js";
import { waitFor } from "./waiting.js";

const KEPT_IMAGES = 16;
const HOVER_MS = 200;
const LANE = "stage";

export class Editor {
  tab = new Tab();
  tiles = new Tiles();
  model = null;
  history = null;
  view = null; // what the server says of the current picture
  #queue = new Queue((busy) => (byId("editor").ariaBusy = busy));
  #images = new Cache(KEPT_IMAGES);
  #stage = new Stage({ onZoom: () => this.#sharpen(), onSubject: (subject) => this.#choose(subject) });
  #brush = new Brush(this.#stage, (strokes) => this.#add(({ current }) => [current, [{ changes: [], strokes }]]));
  #strip = new Strip(this.tiles, (choose) => this.goTo(choose));
  #controls;
  #hover;

  get hasUnsaved() {
    return this.tab.hasUnsaved || this.#brush.hasStrokes;
  }

  /** The slow part of opening, which can fail or be cancelled. Gives the function that finishes it. */
  async prepare(history, lane) {
    const model = await modelOf(history.domain, lane);
    history.model = model.model;
    const view = await this.#describe(history, history.current, [], lane);
    return () => this.#then(async () => {
      const before = await this.#image(history.recipe(0), false);
      if (model !== this.model) this.#use(model);
      this.history = history;
      await this.#stage.open(before, view);
      for (const part of document.querySelectorAll("[data-needs-picture]")) part.disabled = false;
      this.#show(view);
    });
  }

  commit(changes) {
    this.#add((history) => [history.current, [history.stepOf(changes)]]);
  }

  /** `choose` picks the step only once earlier edits are done, so an early undo takes back the right one. */
  goTo(choose) {
    if (!this.history) return;
    this.#then(async () => {
      const id = choose(this.history) ?? this.history.current;
      const view = await this.#describe(this.history, id);
      this.history.goTo(id);
      this.#show(view);
    });
  }

  undo() {
    if (!this.#brush.undo()) this.goTo((history) => history.parent(history.current));
  }

  redo() {
    this.goTo((history) => history.next(history.current));
  }

  /** Calls `action` once the edits that are under way are done. */
  whenSettled(action) {
    this.#then(async () => {
      action();
      this.#sharpen();
    });
  }

  markSaved(history, steps) {
    history.saved = steps;
    this.#remember();
  }

  #use(model) {
    this.model = model;
    byId("editor").style.setProperty("--aspect", model.aspect);
    byId("model").textContent = `${model.domain}, model ${model.model}`;
    this.#controls = makeControls(model.attributes, byId("controls"), {
      drag: (dragged, name, revising) => this.#drag(dragged, revising && name),
      commit: (change, name, revising) => (revising ? this.#add((history) => history.revised(name, [change])) : this.commit([change])),
      approach: (knots) => this.#prepareKnots(knots),
    });
  }

  /** Strokes that are not a step yet go first. */
  #then(task, settings) {
    this.#brush.finish();
    this.#queue.add(task, settings);
  }

  /** `plan` gives the picture to start from, and the steps to take. */
  #add(plan) {
    dismiss();
    this.#then(async () => {
      let { view } = this;
      try {
        const [from, steps] = plan(this.history);
        if (this.history.steps.length + steps.length > served.most_steps) {
          throw new Error("This history is full. Export the latent, and open that to go on.");
        }
        view = await this.#describe(this.history, from, steps);
        this.history.add(from, steps);
      } finally {
        this.#show(view); // after a refusal, this puts the controls back
      }
    });
  }

  #choose(subject) {
    this.#then(async () => {
      const { history, model } = this;
      const describe = (lane) => this.#describe(history, history.current, [], lane, subject);
      const view = await waitFor(`Opening ${model.subject} ${subject}`, describe);
      history.subject = subject;
      this.#show(view);
    });
  }

  /** `revised` names an attribute whose last change the dragged one takes the place of. */
  #drag(dragged, revised) {
    const show = async () => {
      const recipe = this.history.recipe(...(revised ? this.history.revised(revised, []) : []));
      await this.#stage.showPreview(await ask("preview", { ...recipe, dragged }, LANE));
    };
    this.#then(show, { disposable: true });
  }

  /** While the pointer rests on a slider and nothing else is being done, so that a drag starts at once. */
  #prepareKnots([first, ...rest]) {
    clearTimeout(this.#hover);
    this.#hover = null;
    if (!first) return;
    const timer = (this.#hover = setTimeout(async () => {
      if (!this.#queue.isIdle) return this.#prepareKnots([first, ...rest]);
      // The drag itself will tell of any failure.
      await ask("preview", { ...this.history.recipe(), dragged: { first } }, "hover").catch(() => {});
      if (timer === this.#hover) this.#prepareKnots(rest);
    }, HOVER_MS));
  }

  #show(view) {
    const { history, model } = this;
    this.view = view;
    for (const [name, control] of this.#controls) control.show(view.values[name], history.asked(name), view.thumbnails[name]);
    const reports = view.reports.map(({ words, on_target }) => element("span", { className: on_target ? "" : "short" }, words));
    const hint = view.frames.length ? `. Click a ${model.subject} to edit it.` : "";
    byId("report").replaceChildren(...(reports.length ? reports : [history.title + hint]));
    byId("attributes-of").textContent = history.subject === null ? "" : ` of ${model.subject} ${history.subject}`;
    this.#stage.describe(view, history.recipe(), model.subject);
    this.#strip.show(history);
    this.#sharpen();
    this.#remember();
  }

  #remember() {
    byId("save-work").classList.toggle("unsaved", this.history.isUnsaved);
    this.tab.remember(this.history);
  }

  /** The full picture is slow, and is not worth drawing if something newer is waiting. */
  #sharpen() {
    const show = async () => {
      const [{ history }, { isZoomed }] = [this, this.#stage];
      const after = await this.#image(history.recipe(), isZoomed);
      await this.#stage.showFull(await this.#image(history.recipe(0), isZoomed), after);
    };
    if (this.history && this.#queue.isEmpty) this.#queue.add(show, { disposable: true });
  }

  #describe(history, id, more = [], lane = LANE, subject = history.subject) {
    const last = more.at(-1) ?? history.steps[id - 1];
    const reported = last && history.subjectOf(last) === subject ? last.changes.length : 0;
    return ask("describe", { ...history.recipe(id, more, subject), reported }, lane);
  }

  #image(recipe, zoomed) {
    const [action, ofAll] = [zoomed ? "zoomed" : "image", { ...recipe, subject: null }];
    return this.#images.get([action, ofAll], () => ask(action, ofAll, LANE));
  }
}
