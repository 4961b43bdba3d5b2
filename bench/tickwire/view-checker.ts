import type { Body } from "../../gen/bench/schema.ts";
import { indexOfId } from "../../src/runtime/entity.ts";
import { verifyView } from "../verify.ts";
import { type Shape, Workload } from "../workload.ts";

/** Follows one client of the first room with a workload of its own. */
export class ViewChecker {
  checks = 0;
  readonly #workload: Workload;
  #tick = -1;

  constructor(shape: Shape) {
    this.#workload = new Workload(shape, 1);
  }

  check(tick: number, seat: number, bodies: readonly Body[]): void {
    for (; this.#tick < tick; this.#tick++) this.#workload.step();
    verifyView(this.#workload, seat, new Map(bodies.map((body) => [indexOfId(body.$id), body])));
    this.checks++;
  }
}
