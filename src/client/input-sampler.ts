import { InputHistory } from "../protocol/inputs.ts";
import type { InputType } from "../runtime/schema.ts";

/** After a longer pause, such as a hidden tab, the lost time is given up and not played back. */
const MAX_CATCH_UP_MS = 250;

/** Turns the controls of each drawn frame into exactly one input for each tick, whatever the frame rate. */
export class InputSampler {
  readonly history: InputHistory;
  readonly #type: InputType;
  readonly #periodMs: number;
  readonly #cells: Float64Array;
  readonly #words: Int32Array;
  /** The buttons that have been down since the last tick, so that a short press is not lost. */
  readonly #latched: Int32Array;
  #dueAtMs = Number.NEGATIVE_INFINITY;

  constructor(type: InputType, tickRate: number) {
    this.history = new InputHistory(type);
    this.#type = type;
    this.#periodMs = 1000 / tickRate;
    this.#cells = new Float64Array(type.cellCount);
    this.#words = new Int32Array(type.wordCount);
    this.#latched = new Int32Array(type.wordCount);
  }

  /** Gives the number of inputs that were made. */
  sample(controls: unknown, nowMs: number): number {
    const type = this.#type;
    const words = this.#words.fill(0);
    const latched = this.#latched;
    type.store(this.#cells, 0, controls as never);
    type.quantise(this.#cells, 0, words, 0);
    for (const word of type.buttonWords) latched[word] |= words[word];

    // Half a tick early, so that frames that come at the tick rate, give or take, get one input each.
    if (nowMs - this.#dueAtMs > MAX_CATCH_UP_MS) this.#dueAtMs = nowMs - this.#periodMs / 2;
    let count = 0;
    for (; this.#dueAtMs <= nowMs; this.#dueAtMs += this.#periodMs, count++) {
      if (count > 0) this.history.push(words);
      else this.#pushLatched();
    }
    return count;
  }

  #pushLatched(): void {
    const latched = this.#latched;
    for (let word = 0; word < latched.length; word++) latched[word] |= this.#words[word];
    this.history.push(latched);
    latched.fill(0);
  }
}
