export const DOORBELL_BYTES = 4;

/**
 * Wakes one thread. The sleeper takes a `ticket` before it looks for work and waits with that ticket,
 * so a ring in between is never missed. Any thread may ring.
 */
export class Doorbell {
  readonly #rings: Int32Array;

  constructor(memory: ArrayBufferLike) {
    this.#rings = new Int32Array(memory, 0, 1);
  }

  get ticket(): number {
    return Atomics.load(this.#rings, 0);
  }

  ring(): void {
    Atomics.add(this.#rings, 0, 1);
    Atomics.notify(this.#rings, 0);
  }

  /** Blocks the thread, event loop and all. */
  wait(ticket: number, timeoutMs: number): void {
    if (timeoutMs > 0) Atomics.wait(this.#rings, 0, ticket, timeoutMs);
  }

  /** Gives undefined if the bell has rung already. */
  waitAsync(ticket: number, timeoutMs: number): Promise<unknown> | undefined {
    const result = Atomics.waitAsync(this.#rings, 0, ticket, timeoutMs);
    return result.async ? result.value : undefined;
  }
}
