import { TokenBucket } from "../protocol/token-bucket.ts";

export const REPEAT_QUIET_MS = 5000;
const MAX_REMEMBERED = 1000;
const LINES_PER_SECOND = 20;
const BURST_LINES = 200;

/** Decides which lines of one level are written, so that a flood can neither fill a disk nor hold up the main thread. */
export class LogLimiter {
  /** For its owner to report and reset. */
  leftOut = 0;
  readonly #bucket = new TokenBucket(LINES_PER_SECOND, BURST_LINES);
  readonly #admittedAtMs = new Map<string, number>();

  /** A line with the `identity` of a recent one is a repeat, as from a hook that throws on every tick. */
  admits(identity: string, nowMs: number): boolean {
    const isRepeat = nowMs - (this.#admittedAtMs.get(identity) ?? Number.NEGATIVE_INFINITY) < REPEAT_QUIET_MS;
    if (isRepeat || !this.#bucket.take(nowMs)) {
      this.leftOut++;
      return false;
    }
    if (this.#admittedAtMs.size === MAX_REMEMBERED) this.#admittedAtMs.clear();
    this.#admittedAtMs.set(identity, nowMs);
    return true;
  }
}
