/** Has each bot send `rate` times a second, spread evenly over the tick as independent players are. Bots may be added later. */
export function paceInputs<Bot>(
  bots: readonly Bot[],
  total: number,
  rate: number,
  send: (bot: Bot, nowMs: number) => void,
): void {
  const startMs = performance.now();
  let sent = 0;
  setInterval(() => {
    const nowMs = performance.now();
    const due = Math.floor(((nowMs - startMs) / 1000) * rate * total);
    for (sent = Math.max(sent, due - total); sent < due; sent++)
      if (sent % total < bots.length) send(bots[sent % total], nowMs);
  }, 1);
}
