import { configureSync, getConfig, getLogger, getTextFormatter, type LogLevel, type LogRecord } from "@logtape/logtape";
import { StartError } from "./errors.ts";

const logger = getLogger(["tickwire"]);

/** Logs to standard error, unless the program has configured LogTape itself. */
export function startLogging(lowestLevel: LogLevel): void {
  if (getConfig()) return;
  const format = getTextFormatter({ value: String });
  configureSync({
    sinks: { stderr: (record: LogRecord) => void process.stderr.write(`${format(record).trimEnd()}\n`) },
    loggers: [
      { category: ["tickwire"], sinks: ["stderr"], lowestLevel },
      { category: ["logtape", "meta"], sinks: ["stderr"], lowestLevel: "warning" },
    ],
  });
}

export const logInfo = (message: string): void => logger.info("{message}", { message });
export const logWarning = (message: string): void => logger.warning("{message}", { message });

const REPEAT_QUIET_MS = 5000;
const MAX_REMEMBERED = 1000;
const loggedAtMs = new Map<string, number>();

/** A hook that throws on every tick is logged once in a while, and not sixty times a second. */
export function logError(where: string, error: unknown): void {
  const detail =
    error instanceof StartError
      ? error.message
      : error instanceof Error
        ? (error.stack ?? error.message)
        : String(error);
  const nowMs = performance.now();
  if (nowMs - (loggedAtMs.get(where + detail) ?? Number.NEGATIVE_INFINITY) < REPEAT_QUIET_MS) return;
  if (loggedAtMs.size === MAX_REMEMBERED) loggedAtMs.clear();
  loggedAtMs.set(where + detail, nowMs);
  logger.error("{where} failed: {detail}", { where, detail });
}
