// A number that is dragged, stepped by key or typed.

import { element } from "./dom.js";
import { scaleOf } from "./scales.js";

const KEY_STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -4, PageUp: 4 };
const KEY_PAUSE_MS = 400; // presses that come closer than this make one edit

export class NumberGesture {
  #value;
  #moved = false;
  #typing = false;
  #timer;

  /** `handle` is the slider or dial, and `place` puts it at a value. */
  constructor(attribute, handle, place, { drag, commit }) {
    const scale = scaleOf(attribute);
    const ends = attribute.kind === "angle" ? {} : { min: scale.low, max: scale.high };
    const box = element("input", { type: "number", step: "any", ariaLabel: `${attribute.name} value`, ...ends });
    Object.assign(this, { scale, box, place, drag, commit });
    box.oninput = () => (this.#typing = true);
    box.onblur = () => (this.#typing = false);
    box.onchange = () => {
      this.#typing = false;
      if (box.value && box.reportValidity()) commit(box.valueAsNumber);
    };
    handle.onkeydown = (event) => {
      const end = { Home: scale.low, End: scale.high }[event.key];
      if (end === undefined && !(event.key in KEY_STEPS)) return;
      event.preventDefault();
      this.move(end ?? this.#value + KEY_STEPS[event.key] * scale.keyStep);
      this.#timer = setTimeout(() => this.release(), KEY_PAUSE_MS);
    };
    handle.onblur = handle.onpointerup = handle.onpointercancel = () => this.release();
  }

  /** The result of an earlier edit must not pull the handle from under the pointer, or replace what is typed. */
  show(value) {
    if (!this.#moved && !this.#typing) this.#put(value);
  }

  move(value) {
    clearTimeout(this.#timer);
    this.#moved = true;
    this.#put(value);
    this.drag(this.#value);
  }

  release() {
    clearTimeout(this.#timer);
    if (this.#moved) this.commit(this.#value);
    this.#moved = false;
  }

  #put(value) {
    this.box.value = this.#value = this.scale.fit(value);
    this.place(this.#value);
  }
}
