// Paint where edits may not show, or free that again. All strokes until the brush is put away are one step.

import { byId, isPressed } from "./dom.js";

const EVERYWHERE = { radius: 1, points: [[0.5, 0.5]] };
const rounded = (share) => Number(Math.min(Math.max(share, -1), 2).toFixed(4));

export class Brush {
  #strokes = null; // null while it is put away
  #stage;
  #commit;

  constructor(stage, commit) {
    this.#stage = stage;
    this.#commit = commit;
    byId("brush").onclick = () => (this.#strokes ? this.finish() : this.#set([]));
    byId("brush-done").onclick = () => this.finish();
    const modes = [byId("protect"), byId("free")];
    for (const mode of modes) mode.onclick = () => modes.forEach((each) => (each.ariaPressed = each === mode));
    byId("brush-all").onclick = () => this.#begin(EVERYWHERE);
    this.#listen(byId("brush-surface"));
  }

  get hasStrokes() {
    return this.#strokes?.length > 0;
  }

  /** Gives whether there was a stroke to take back. */
  undo() {
    const had = this.hasStrokes;
    if (had) this.#set(this.#strokes.slice(0, -1));
    return had;
  }

  finish() {
    const strokes = this.#strokes;
    if (!strokes) return;
    this.#set(null);
    if (strokes.length) this.#commit(strokes);
  }

  #listen(surface) {
    const radius = () => byId("brush-size").value / 2;
    let last;
    surface.onpointerdown = (event) => {
      surface.setPointerCapture(event.pointerId);
      last = event;
      const share = Math.min(this.#stage.shareOf(radius()), EVERYWHERE.radius);
      this.#begin({ radius: Number(share.toPrecision(3)), points: [this.#stage.placeOf(event).map(rounded)] });
    };
    surface.onpointermove = (event) => {
      const tip = { "--x": event.offsetX, "--y": event.offsetY, "--radius": radius() };
      for (const name in tip) surface.style.setProperty(name, `${tip[name]}px`);
      if (!surface.hasPointerCapture(event.pointerId) || !this.hasStrokes) return;
      if (Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < radius() / 3) return;
      last = event;
      this.#strokes.at(-1).points.push(this.#stage.placeOf(event).map(rounded));
      this.#stage.showBrush(this.#strokes);
    };
  }

  #begin(stroke) {
    this.#set([...this.#strokes, { protects: isPressed(byId("protect")), ...stroke }]);
    byId("undo").disabled = false;
  }

  #set(strokes) {
    this.#strokes = strokes;
    byId("brush").ariaPressed = byId("report").hidden = Boolean(strokes);
    byId("brush-tools").hidden = byId("brush-surface").hidden = !strokes;
    this.#stage.showBrush(strokes);
  }
}
