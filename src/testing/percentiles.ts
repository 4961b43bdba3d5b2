import { createHistogram } from "node:perf_hooks";

export type Spread<Name extends string> = Record<`${Name}${"P50" | "P95" | "P99" | "Max"}Ms`, number>;

/** Times, kept to three digits in memory that does not grow with a run's length. */
export class Percentiles {
  readonly #microseconds = createHistogram();

  add(timeMs: number): void {
    this.#microseconds.record(Math.max(Math.round(timeMs * 1000), 1));
  }

  /** 0 if there are no times. */
  atMs(percent: number): number {
    return this.#microseconds.count === 0 ? 0 : this.#microseconds.percentile(percent) / 1000;
  }

  spread<Name extends string>(name: Name): Spread<Name> {
    const percents = Object.entries({ P50: 50, P95: 95, P99: 99, Max: 100 });
    return Object.fromEntries(
      percents.map(([key, percent]) => [`${name}${key}Ms`, this.atMs(percent)]),
    ) as Spread<Name>;
  }
}
