/** Where a histogram lies among a stage's counters: a count for each bound, one for all above them, and the sum. */
export class Histogram {
  /** In rising order. A value counts under the first that it does not exceed. */
  readonly bounds: Float64Array;
  readonly #at: number;

  constructor(at: number, bounds: readonly number[]) {
    this.bounds = Float64Array.from(bounds);
    this.#at = at;
  }

  /** The index of the first counter after it. */
  get end(): number {
    return this.#at + this.bounds.length + 2;
  }

  observe(counters: Float64Array, value: number): void {
    const { bounds } = this;
    let bucket = 0;
    while (bucket < bounds.length && value > bounds[bucket]) bucket++;
    counters[this.#at + bucket]++;
    counters[this.#at + bounds.length + 1] += value;
  }

  /** Adds up those of several workers. `counts` has one more entry than `bounds`. */
  read(memories: readonly ArrayBufferLike[]): { counts: number[]; sum: number } {
    const parts = memories.map((memory) => new Float64Array(memory).slice(this.#at, this.end));
    const totals = Array.from(parts[0], (_, index) => parts.reduce((total, part) => total + part[index], 0));
    return { counts: totals.slice(0, -1), sum: totals[totals.length - 1] };
  }
}
