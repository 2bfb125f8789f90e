// A tree of edits. Picture 0 is the origin, and picture n is made by steps[n - 1].

export class History {
  #visited = new Map(); // for each picture, the child that redo goes to

  constructor({ origin, steps = [], current = 0 }) {
    Object.assign(this, { origin, steps });
    this.goTo(current);
  }

  get title() {
    return this.origin.name ?? `${this.origin.kind} ${this.origin.seed}`;
  }

  label(id) {
    return id ? this.steps[id - 1].changes.join(", ") : this.title;
  }

  parent(id) {
    return this.steps[id - 1]?.parent;
  }

  children(id) {
    return this.steps.flatMap((step, index) => (step.parent === id ? [index + 1] : []));
  }

  next(id) {
    return this.#visited.get(id) ?? this.children(id).at(-1);
  }

  /** From the origin down to `id`. */
  path(id) {
    const ids = [];
    for (let at = id; at !== undefined; at = this.parent(at)) ids.push(at);
    return ids.reverse();
  }

  /** The present branch, with all that can be redone. */
  line() {
    const ids = this.path(this.current);
    for (let at = this.next(this.current); at; at = this.next(at)) ids.push(at);
    return ids;
  }

  recipe(id = this.current, more = []) {
    const changes = this.path(id).flatMap((at) => this.steps[at - 1]?.changes ?? []);
    return { origin: this.origin, changes: [...changes, ...more] };
  }

  goTo(id) {
    this.current = id;
    for (const at of this.path(id)) this.#visited.set(this.parent(at), at);
  }

  add(changes) {
    const same = this.children(this.current).find((id) => this.label(id) === changes.join(", "));
    this.goTo(same ?? this.steps.push({ parent: this.current, changes }));
  }
}
