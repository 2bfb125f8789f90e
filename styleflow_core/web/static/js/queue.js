// Tasks run one at a time, in order. A disposable one is dropped if anything newer comes before it starts.

import { complain } from "./notices.js";

export class Queue {
  #waiting = [];
  #running = false;
  #onBusy;

  constructor(onBusy = () => {}) {
    this.#onBusy = onBusy;
  }

  get isEmpty() {
    return !this.#waiting.length;
  }

  get isIdle() {
    return !this.#running;
  }

  async add(task, { disposable = false } = {}) {
    this.#waiting = [...this.#waiting.filter((entry) => !entry.disposable), { task, disposable }];
    if (this.#running) return;
    this.#onBusy((this.#running = true));
    while (!this.isEmpty) await this.#waiting.shift().task().catch(complain);
    this.#onBusy((this.#running = false));
  }
}
