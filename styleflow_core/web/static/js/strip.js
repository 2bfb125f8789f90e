// The history strip: the present branch, with a button wherever another one leaves it.

import { byId, element } from "./dom.js";

export class Strip {
  #list = byId("steps");
  #items = new Map();
  #history;

  constructor(tiles, goTo) {
    Object.assign(this, { tiles, goTo });
  }

  show(history) {
    if (history !== this.#history) this.#items.clear();
    this.#history = history;
    const line = history.line();
    this.#items = new Map(line.map((id) => [id, this.#items.get(id) ?? this.#item(history, id)]));
    const wanted = new Set(this.#items.values());
    const focused = this.#list.contains(document.activeElement) && document.activeElement;
    for (const item of [...this.#list.children]) if (!wanted.has(item)) item.remove();
    for (const [id, item] of this.#items) {
      if (!item.isConnected) this.#list.append(item);
      const [tile, branch] = item.children;
      item.classList.toggle("undone", id > history.current);
      tile.ariaCurrent = id === history.current ? "step" : null;
      tile.tabIndex = id === history.current ? 0 : -1;
      const siblings = history.children(history.parent(id));
      branch.hidden = siblings.length < 2;
      branch.textContent = `${siblings.indexOf(id) + 1}/${siblings.length} ›`;
      branch.onclick = () => this.goTo(() => siblings[(siblings.indexOf(id) + 1) % siblings.length]);
    }
    const current = this.#items.get(history.current);
    current.scrollIntoView({ block: "nearest", inline: "nearest" });
    if (focused) current.children[focused.matches(".branch") ? 1 : 0].focus();
    byId("undo").disabled = !history.current;
    byId("redo").disabled = !history.next(history.current);
  }

  #item(history, id) {
    const tile = this.tiles.make(() => history.recipe(id, [], history.subjectOf(history.steps[id - 1])), history.label(id), () => this.goTo(() => id));
    const branch = element("button", { className: "branch", title: "Next branch", ariaLabel: "Next branch" });
    return element("li", {}, tile, branch);
  }
}
