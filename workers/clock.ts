import type { Clock } from "../src/pipeline/config.ts";

/** Each thread has its own zero for `performance.now()`, so all count from the main thread's `performance.timeOrigin`. */
export function sharedClock(originMs: number): Clock {
  const offsetMs = performance.timeOrigin - originMs;
  return { nowMs: () => performance.now() + offsetMs, unixSeconds: () => Date.now() / 1000 };
}
