import type { EntityHost } from "../../runtime/entity.ts";
import type { EventType } from "../../runtime/schema.ts";

/** What one tick emitted. It stays as cells until the tick is confirmed, so a tick that is run again allocates nothing. */
export class Effects {
  readonly #types: EventType[] = [];
  #count = 0;
  #cells = new Float64Array(0);
  #usedCells = 0;

  clear(): void {
    this.#count = 0;
    this.#usedCells = 0;
  }

  add(type: EventType, effect: unknown): void {
    const end = this.#usedCells + type.cellCount;
    if (end > this.#cells.length) {
      const grown = new Float64Array(2 * end);
      grown.set(this.#cells);
      this.#cells = grown;
    }
    type.store(this.#cells, this.#usedCells, effect as never);
    this.#types[this.#count++] = type;
    this.#usedCells = end;
  }

  deliver(host: EntityHost, tick: number, listener: EffectListener): void {
    for (let i = 0, at = 0; i < this.#count; at += this.#types[i++].cellCount) {
      const type = this.#types[i];
      if (listener.hears(type)) listener.effect(type, type.load(this.#cells, at, host), tick);
    }
  }
}

export interface EffectListener {
  hears(type: EventType): boolean;
  effect(type: EventType, effect: unknown, tick: number): void;
}
