// The histories open in this tab, newest first. Session storage outlives a reload, and is no other tab's.

import { History } from "./history.js";
import { ask, Forgotten, served } from "./server.js";
import { startFiles } from "./start_files.js";

const KEY = "styleflow 2";

export class Tab {
  #all = JSON.parse(sessionStorage.getItem(KEY) ?? "[]").map((stored) => new History(stored));

  /** Those of another model wait until the server has that again. */
  get histories() {
    return this.#all.filter(({ domain, model }) => served.domains.some((each) => each.name === domain && each.model === model));
  }

  get hasUnsaved() {
    return this.#all.some((history) => history.isUnsaved);
  }

  /** After a reload. Gives the histories whose upload neither the browser nor the server has any more. */
  async reclaim() {
    const lost = [];
    for (const history of this.#all.filter(({ origin }) => origin.key)) {
      if ((await startFiles.reclaim(history.origin.key)) || !this.histories.includes(history)) continue;
      await this.keepUpload(history).catch((error) => {
        if (!(error instanceof Forgotten)) throw error;
        lost.push(history);
      });
    }
    await this.close(...lost);
    return lost;
  }

  async keepUpload({ domain, origin }, lane) {
    await startFiles.keep(origin.key, await ask("latent.npz", { domain, origin }, lane));
  }

  remember(history) {
    const unedited = (other) => !other.steps.length && !other.origin.key; // the gallery can give it again
    this.#store([history, ...this.#all.filter((other) => other !== history && !unedited(other))]);
  }

  close(...histories) {
    this.#store(this.#all.filter((history) => !histories.includes(history)));
    return startFiles.keepOnly(this.#all.map(({ origin }) => origin.key));
  }

  #store(histories) {
    this.#all = histories;
    sessionStorage.setItem(KEY, JSON.stringify(histories));
  }
}
