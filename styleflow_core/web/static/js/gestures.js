// A number that is dragged, stepped by key or typed.

import { element } from "./dom.js";
import { historyKey } from "./keys.js";
import { scaleOf } from "./scales.js";

const UP_AND_DOWN = { ArrowDown: -1, ArrowUp: 1, PageDown: -4, PageUp: 4 };
const KEY_STEPS = { ...UP_AND_DOWN, ArrowLeft: -1, ArrowRight: 1 };
const KEY_PAUSE_MS = 400; // presses that come closer than this make one edit

export class NumberGesture {
  #own; // the picture's value
  #value;
  #moved = false;
  #typing = false;
  #timer;

  /** `handle` is the slider or dial, and `place` puts it at a value. */
  constructor(attribute, handle, place, { drag, commit, approach }) {
    const scale = scaleOf(attribute);
    const ends = attribute.kind === "angle" ? {} : { min: scale.low, max: scale.high };
    const box = element("input", { type: "number", step: "any", placeholder: "any", ariaLabel: `${attribute.name} value`, ...ends });
    Object.assign(this, { scale, box, place, drag, commit });
    box.oninput = () => (this.#typing = true);
    box.onchange = () => {
      if (!this.#typing || !box.value || !box.reportValidity()) return;
      this.#typing = this.#moved = false;
      this.place((this.#value = box.valueAsNumber));
      commit(this.#value);
    };
    box.onblur = () => {
      this.release();
      if (this.#typing) this.#takeBackTyping();
    };
    box.onkeydown = (event) => {
      if (event.key in UP_AND_DOWN) {
        const from = this.#typing && box.value ? box.valueAsNumber : this.#value;
        this.#step(event, from + UP_AND_DOWN[event.key] * scale.keyStep);
      } else if (event.key === "Enter") {
        this.release();
        box.onchange(); // which the browser leaves out if what was typed is what stood there
      } else if (this.#typing && (historyKey(event) || event.key === "Escape")) {
        event.preventDefault();
        this.#takeBackTyping();
      }
    };
    handle.onkeydown = (event) => {
      const end = { Home: scale.low, End: scale.high }[event.key];
      if (end !== undefined || event.key in KEY_STEPS) this.#step(event, end ?? this.#value + KEY_STEPS[event.key] * scale.keyStep);
    };
    // With no value yet, pressing the handle where it rests chooses that one.
    handle.addEventListener("pointerdown", () => this.#own === undefined && this.move(this.#value));
    handle.onpointerenter = () => approach?.([-1, 1].map((way) => scale.between(this.#own, this.#own + way * scale.step).second));
    handle.onpointerleave = () => approach?.([]);
    handle.onblur = handle.onpointerup = handle.onpointercancel = () => this.release();
  }

  /** The result of an earlier edit must not pull the handle from under the pointer, or replace what is typed. */
  show(value) {
    this.#own = value;
    if (!this.#moved && !this.#typing) this.#put(value);
  }

  move(value) {
    clearTimeout(this.#timer);
    this.#moved = true;
    this.#typing = false;
    this.#put(value);
    this.drag(this.scale.between(this.#own ?? this.#value, this.#value));
  }

  release() {
    clearTimeout(this.#timer);
    if (!this.#moved) return;
    this.#moved = false;
    this.commit(this.#value);
  }

  #step(event, value) {
    event.preventDefault();
    this.move(value);
    this.#timer = setTimeout(() => this.release(), KEY_PAUSE_MS);
  }

  #takeBackTyping() {
    this.#typing = false;
    this.#put(this.#own);
  }

  #put(value) {
    this.#value = this.scale.fit(value ?? (this.scale.low + this.scale.high) / 2);
    this.box.value = value === undefined ? "" : this.#value;
    this.place(this.#value);
  }
}
