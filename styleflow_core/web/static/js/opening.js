// Where a picture comes from: a file, or a domain's gallery.

import { byId, element, onFile, onSubmit, options } from "./dom.js";
import { History } from "./history.js";
import { tell } from "./notices.js";
import { modelOf, served, upload } from "./server.js";
import { waitFor } from "./waiting.js";

const GALLERY_SIZE = 12;

export class Opening {
  model = null; // of the gallery
  #firstSeed = 0;
  #editor;

  constructor(editor) {
    this.#editor = editor;
    byId("domains").append(...served.domains.map((domain) => this.#card(domain)));
    byId("quality").append(...options(served.qualities));
    byId("quality").value = "balanced";
    byId("only-domain").append(...options(served.domains.map(({ name }) => name)));
    byId("earlier-seeds").onclick = () => this.#turnGallery(-1);
    byId("later-seeds").onclick = () => this.#turnGallery(1);
    onSubmit(byId("seed-form"), () => this.open(this.#ofSeed(byId("seed").valueAsNumber)));
    onFile(byId("open-file"), (file) => this.openFile(file));
  }

  /** With the gallery of `domain`, if there is one to show. */
  async show(domain = this.#editor.model?.domain ?? this.model?.domain) {
    this.#listRecent();
    byId("open").showModal();
    if (domain) await this.#showGallery(domain);
  }

  async open(history) {
    this.#finish(await waitFor(`Opening ${history.title}`, (lane) => this.#editor.prepare(history, lane)));
  }

  async openFile(file) {
    const only = byId("only-domain").value;
    const domain = only || (this.#editor.model ?? this.model)?.domain;
    const settings = { quality: byId("quality").value, index: byId("index").value || 0, aligned: byId("aligned").checked };
    if (domain) Object.assign(settings, { domain, only: Boolean(only) });
    let history;
    const finish = await waitFor(`Opening ${file.name}`, async (lane) => {
      history = new History(await upload("open", file, settings, lane));
      if (history.origin.key) await this.#editor.tab.keepUpload(history, lane);
      return this.#editor.prepare(history, lane);
    });
    // These were said of this file, and would spoil the next.
    [byId("index").value, byId("aligned").checked, byId("only-domain").value] = [0, false, ""];
    this.#finish(finish);
    const { name, kind, count, index } = history.origin;
    if (kind === "latent" && count > 1) {
      tell(`This is code ${index} of ${name}, which has numbers 0 to ${count - 1}. Choose another under Open, File options.`);
    }
  }

  #finish(opening) {
    for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
    opening();
  }

  #card({ name, description, downloads }) {
    const note = element("span", { className: "quiet" }, [description, downloads && "Downloads weights on first use"].filter(Boolean).join(". "));
    const onclick = () => this.#showGallery(name);
    return element("button", { className: "card", value: name, ariaPressed: false, onclick }, element("strong", {}, name), note);
  }

  /** Loading can take minutes of downloading, and can fail. Choosing the domain again tries again. */
  async #showGallery(domain) {
    const isChosen = () => byId("domains").querySelector("[aria-pressed=true]").value === domain;
    for (const card of byId("domains").children) card.ariaPressed = card.value === domain;
    const { downloads } = served.domains.find(({ name }) => name === domain);
    const say = (words, className = "quiet") => Object.assign(byId("gallery-status"), { textContent: words, className, hidden: !words });
    byId("gallery-section").hidden = true;
    say(downloads ? `Downloading the weights of ${domain}. The terminal shows the progress.` : `Loading ${domain}.`);
    try {
      const model = await modelOf(domain);
      if (!isChosen()) return;
      this.model = model;
    } catch (error) {
      if (isChosen()) say(`${error.message} Choose ${domain} to try again.`, "failure");
      return;
    }
    say("");
    byId("gallery").style.setProperty("--aspect", this.model.aspect);
    byId("gallery-section").hidden = byId("show-samples").disabled = false;
    this.#turnGallery(0);
  }

  #ofSeed(seed) {
    return new History({ domain: this.model.domain, origin: { kind: "seed", seed } });
  }

  #tile(history) {
    return this.#editor.tiles.make(() => history.recipe(), history.title, () => this.open(history));
  }

  #turnGallery(pages) {
    this.#firstSeed += pages * GALLERY_SIZE;
    byId("earlier-seeds").disabled = !this.#firstSeed;
    const seeds = Array.from({ length: GALLERY_SIZE }, (_, index) => this.#firstSeed + index);
    byId("gallery").replaceChildren(...seeds.map((seed) => this.#tile(this.#ofSeed(seed))));
  }

  #listRecent() {
    const { tab, history: shown } = this.#editor;
    const item = (history) => {
      const onclick = async () => {
        if (history.isUnsaved && !confirm(`Close ${history.title}, and lose the edits that are not saved?`)) return;
        await tab.close(history);
        this.#listRecent();
      };
      const closer = element("button", { className: "closer", ariaLabel: `Close ${history.title}`, hidden: history === shown, onclick }, "×");
      return element("div", {}, this.#tile(history), closer);
    };
    byId("recent-section").hidden = !tab.histories.length;
    byId("recent").replaceChildren(...tab.histories.map(item));
  }
}
