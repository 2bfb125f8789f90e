// The most recently used pictures, by recipe.

export class Cache {
  #entries = new Map();
  #size;

  constructor(size) {
    this.#size = size;
  }

  async get(recipe, make) {
    const key = JSON.stringify(recipe);
    const value = this.#entries.get(key) ?? (await make());
    this.#entries.delete(key);
    this.#entries.set(key, value);
    if (this.#entries.size > this.#size) this.#entries.delete(this.#entries.keys().next().value);
    return value;
  }
}
