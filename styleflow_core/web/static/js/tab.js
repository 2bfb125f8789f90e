// The histories open in this tab, newest first. Session storage outlives a reload, and is no other tab's.

import { History } from "./history.js";

export class Tab {
  #key;

  constructor(server) {
    this.#key = `styleflow 1 ${server.domain} ${server.model}`;
    const stored = JSON.parse(sessionStorage.getItem(this.#key) ?? "[]").map((saved) => new History(saved));
    this.lost = stored.filter(({ origin }) => origin.key && !origin.key.startsWith(server.key_prefix));
    this.histories = stored.filter((history) => !this.lost.includes(history));
  }

  remember(history) {
    const unedited = (other) => !other.steps.length && !other.origin.key; // the gallery can give it again
    this.histories = [history, ...this.histories.filter((other) => other !== history && !unedited(other))];
    sessionStorage.setItem(this.#key, JSON.stringify(this.histories));
  }
}
