/** One Ctrl-C reaches a process twice under `bun run`: from the terminal, and passed on by its parent. */
const ECHO_MS = 250;

/** `count` is 1 for the first request to stop. */
export function onStopSignal(handler: (count: number) => void): void {
  let count = 0;
  let lastAtMs = Number.NEGATIVE_INFINITY;
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    process.on(signal, () => {
      if (performance.now() - lastAtMs < ECHO_MS) return;
      lastAtMs = performance.now();
      handler(++count);
    });
  }
}
