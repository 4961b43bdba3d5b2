import type { Clock } from "../pipeline/config.ts";
import type { Scheduler } from "../platform/client-platform.ts";

/** A host looks at its clock far more often than this, so a longer gap means that the program was not running. */
const MAX_GAP_MS = 250;

/** Counts only the time that the program is awake, so a hidden tab or a closed laptop pauses a game and times nobody out. */
export class WakingClock implements Clock, Scheduler {
  #lastRealMs = performance.now();
  #nowMs = 0;

  readonly nowMs = (): number => {
    const realMs = performance.now();
    this.#nowMs += Math.min(realMs - this.#lastRealMs, MAX_GAP_MS);
    this.#lastRealMs = realMs;
    return this.#nowMs;
  };

  readonly unixSeconds = (): number => Date.now() / 1000;

  readonly after = (delayMs: number, callback: () => void): (() => void) => {
    const dueAtMs = this.nowMs() + delayMs;
    const wake = (): void => {
      const leftMs = dueAtMs - this.nowMs();
      if (leftMs > 0) timer = setTimeout(wake, Math.ceil(leftMs));
      else callback();
    };
    let timer = setTimeout(wake, Math.max(Math.ceil(delayMs), 0));
    return () => clearTimeout(timer);
  };
}
