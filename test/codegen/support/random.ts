import { createHash } from "node:crypto";

/** A seeded source of choices. Schemas are generated in one batch, so there is nothing to shrink. */
export class Random {
  #state;

  constructor(seed) {
    this.#state = createHash("sha256").update(String(seed)).digest().readInt32LE() | 1;
  }

  /** In [0, 1), by xorshift. */
  fraction() {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return (this.#state >>> 0) / 2 ** 32;
  }

  between(min, max) {
    return min + Math.floor(this.fraction() * (max - min + 1));
  }

  chance(probability) {
    return this.fraction() < probability;
  }

  pick(items) {
    return items[this.between(0, items.length - 1)];
  }

  several(min, max, make) {
    return Array.from({ length: this.between(min, max) }, (_, index) => make(index));
  }

  shuffled(items) {
    const rest = [...items];
    return items.map(() => rest.splice(this.between(0, rest.length - 1), 1)[0]);
  }
}
