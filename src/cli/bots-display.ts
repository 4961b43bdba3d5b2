// What `bots` prints while it runs, and at its end.
import type { BotProgress, BotReport } from "../testing/bots.ts";

/** Where lines pile up, there is one for so many seconds. */
const SECONDS_PER_LOGGED_LINE = 5;
const CLEAR_LINE = "\r\x1b[K";
const SPREADS = { rtt: "round trip", snapshotGap: "snapshot gap", join: "join" };
const SPREAD_KEY = /(P\d+|Max)Ms$/;

/** Progress on standard error: on a terminal one line that is rewritten, and elsewhere a line now and then. */
export class ProgressLine {
  readonly #count: number;
  readonly #seconds: number;
  #updates = 0;

  constructor(count: number, seconds: number) {
    this.#count = count;
    this.#seconds = seconds;
  }

  show({ playedSeconds, connected, dropped, snapshotsPerSecond, bytesPerSecond, rttMs, desyncs }: BotProgress): void {
    const line = [
      playedSeconds === undefined ? "joining" : `${Math.round(playedSeconds)}/${this.#seconds} s`,
      `${connected}/${this.#count} bots`,
      `${dropped} dropped`,
      `${desyncs} desyncs`,
      `${snapshotsPerSecond.toFixed(1)} snapshots/s`,
      `${(bytesPerSecond / 1000).toFixed(1)} kB/s`,
      `rtt ${rttMs.toFixed(0)} ms`,
    ].join(", ");
    const { stderr } = process;
    // A line that wrapped could not be rewritten.
    if (stderr.isTTY) stderr.write(CLEAR_LINE + line.slice(0, (stderr.columns || 80) - 1));
    else if (this.#updates++ % SECONDS_PER_LOGGED_LINE === 0) stderr.write(`${line}\n`);
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  }
}

const rounded = (value: number): number => Math.round(value * 10) / 10;

export const reportAsJson = (report: BotReport): string =>
  JSON.stringify(report, (_key, value) => (typeof value === "number" ? rounded(value) : value));

export function reportAsText(report: BotReport): string {
  const entries = Object.entries(report);
  const row = (title: string, cells: string[]): string =>
    title.padEnd(20) + cells.map((cell) => cell.padStart(9)).join("");
  const spreadOf = (name: string): string[] =>
    entries.filter(([key]) => key.startsWith(name) && SPREAD_KEY.test(key)).map(([, value]) => value.toFixed(1));
  return [
    ...entries.filter(([key]) => !SPREAD_KEY.test(key)).map(([key, value]) => row(key, [String(rounded(value))])),
    "",
    row("in ms", ["p50", "p95", "p99", "max"]),
    ...Object.entries(SPREADS).map(([name, title]) => row(title, spreadOf(name))),
  ].join("\n");
}
