// A tree of steps, each with changes or brush strokes. Picture 0 is the origin, and picture n is made by steps[n - 1].

const CHANGE = /^(?:(\d+):)?([^=]*)=(.*)$/s;

export class History {
  #visited = new Map(); // for each picture, the child that redo goes to

  /** `subject` is the chosen one, and null unless the photo has several. `saved` counts the steps that are in a file. */
  constructor({ domain, model, origin, steps = [], current = 0, subject = null, saved = steps.length }) {
    if (origin.kind === "photo" && origin.count > 1) subject ??= origin.index;
    Object.assign(this, { domain, model, origin, steps, subject, saved });
    this.goTo(current);
  }

  get title() {
    return this.origin.name ?? `${this.origin.kind} ${this.origin.seed}`;
  }

  get isUnsaved() {
    return this.steps.length > this.saved;
  }

  /** What is saved of it. */
  get work() {
    const { domain, origin, steps, current, subject } = this;
    return { domain, origin, steps, current, subject };
  }

  label(id) {
    if (!id) return this.title;
    const named = this.steps[id - 1].changes.map((change) => change.replace(/=[^,]*,.*/, " transferred"));
    return named.join(", ") || "brush";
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

  /** Of picture `id` with `more` steps after it. */
  recipe(id = this.current, more = [], subject = this.subject) {
    const steps = [...this.#stepsTo(id), ...more];
    const [changes, strokes] = ["changes", "strokes"].map((part) => steps.flatMap((step) => step[part]));
    return { domain: this.domain, origin: this.origin, changes, strokes, subject };
  }

  /** The subject that a step edits. */
  subjectOf(step) {
    return this.#parsed(step?.changes[0] ?? "=").subject;
  }

  /** A step that makes these changes to the chosen subject. */
  stepOf(changes) {
    return { changes: changes.map((change) => (this.subject === null ? change : `${this.subject}:${change}`)), strokes: [] };
  }

  /** The value that the chosen subject's attribute was last set to. */
  asked(name) {
    const change = this.recipe().changes.findLast((text) => this.#sets(text, name));
    return change && this.#parsed(change).value;
  }

  /** The present branch with these changes in place of that last one: where it leaves, and its steps from there. */
  revised(name, changes) {
    const steps = this.#stepsTo(this.current);
    const at = steps.findLastIndex((step) => step.changes.some((text) => this.#sets(text, name)));
    if (at < 0) return [this.current, [this.stepOf(changes)]];
    const others = steps[at].changes.filter((text) => !this.#sets(text, name));
    return [steps[at].parent, [{ changes: [...others, ...this.stepOf(changes).changes], strokes: [] }, ...steps.slice(at + 1)]];
  }

  goTo(id) {
    this.current = id;
    for (const at of this.path(id)) this.#visited.set(this.parent(at), at);
  }

  add(parent, steps) {
    const content = ({ changes, strokes }) => JSON.stringify([changes, strokes]);
    for (const step of steps) {
      const same = this.children(parent).find((id) => content(this.steps[id - 1]) === content(step));
      parent = same ?? this.steps.push({ ...step, parent });
    }
    this.goTo(parent);
  }

  #stepsTo(id) {
    return this.path(id).slice(1).map((at) => this.steps[at - 1]);
  }

  #parsed(change) {
    const [, subject = this.origin.index, name, value] = CHANGE.exec(change) ?? [];
    return { subject: this.subject === null ? null : Number(subject), name, value };
  }

  #sets(change, name) {
    const parsed = this.#parsed(change);
    return parsed.name === name && parsed.subject === this.subject;
  }
}
