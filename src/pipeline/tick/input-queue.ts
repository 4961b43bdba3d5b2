import { MAX_INPUTS_PER_PACKET, mergeButtons } from "../../protocol/inputs.ts";
import type { EntityHost } from "../../runtime/entity.ts";
import type { InputType } from "../../runtime/schema.ts";

/** A gap of up to this long is made up for afterwards, at two inputs a tick. */
const CATCH_UP_SECONDS = 0.25;
const SPARE_INPUTS = 4;

/**
 * One client's inputs on their way into the game. A tick with no input moves nothing and earns one
 * extra step for later. So a client never gets more steps than there were ticks, however fast it sends.
 */
export class InputQueue {
  readonly #type: InputType;
  readonly #capacity: number;
  readonly #maxCredit: number;
  readonly #words: Int32Array;
  readonly #cells: Float64Array;
  #value: unknown;
  #first = 0;
  #count = 0;
  #credit = 0;

  constructor(type: InputType, tickRate: number) {
    this.#type = type;
    this.#maxCredit = Math.min(Math.ceil(tickRate * CATCH_UP_SECONDS), MAX_INPUTS_PER_PACKET);
    this.#capacity = this.#maxCredit + SPARE_INPUTS;
    this.#words = new Int32Array(this.#capacity * type.wordCount);
    this.#cells = new Float64Array(type.cellCount);
  }

  /** False if the oldest input had to make way. Its pressed buttons then pass to the next. */
  push(words: Int32Array, from: number): boolean {
    const hasRoom = this.#count < this.#capacity;
    if (!hasRoom) {
      mergeButtons(this.#type, this.#words, this.#rowAt(0), this.#rowAt(1));
      this.#shift();
    }
    const at = this.#rowAt(this.#count++);
    for (let i = 0; i < this.#type.wordCount; i++) this.#words[at + i] = words[from + i];
    return hasRoom;
  }

  /** How many inputs to `take` on this tick. */
  beginTick(): number {
    const steps = Math.min(this.#count, this.#credit > 0 ? 2 : 1);
    this.#credit = Math.min(this.#credit + 1 - steps, this.#maxCredit);
    return steps;
  }

  /** Gives the same object each time, refilled. */
  take(host: EntityHost): unknown {
    this.#type.dequantise(this.#words, this.#rowAt(0), this.#cells, 0);
    this.#shift();
    this.#value = this.#type.load(this.#cells, 0, host, this.#value);
    return this.#value;
  }

  #shift(): void {
    this.#first = (this.#first + 1) % this.#capacity;
    this.#count--;
  }

  #rowAt(position: number): number {
    return ((this.#first + position) % this.#capacity) * this.#type.wordCount;
  }
}
