// The server's log. Lines are limited and scrubbed before LogTape gets them, so that also holds for a program's own sinks.
import { setTimeout } from "node:timers";
import { configureSync, getConfig, getLogger, type LogLevel, type LogRecord } from "@logtape/logtape";
import type { LogIds } from "../pipeline/control.ts";
import { StartError } from "./errors.ts";
import { LogLimiter, REPEAT_QUIET_MS } from "./log-limiter.ts";
import { asJson, asText, type LogLine, scrub } from "./log-text.ts";
import { isSecretSetting, type Settings } from "./settings.ts";

type Level = Settings["logLevel"];

/** Enough to tell lines apart, without keeping the whole of a long one. */
const IDENTITY_LENGTH = 512;

const logger = getLogger(["tickwire"]);
const secrets = new Set<string>();
const limiters: Record<Level, LogLimiter> = {
  debug: new LogLimiter(),
  info: new LogLimiter(),
  warning: new LogLimiter(),
  error: new LogLimiter(),
};
let isSummaryDue = false;

/** Logs to standard error, unless the program has configured LogTape itself. No line will hold a secret of `settings`. */
export function startLogging(lowestLevel: LogLevel, settings: Partial<Settings> = {}): void {
  for (const [name, value] of Object.entries(settings))
    if (isSecretSetting(name) && typeof value === "string") secrets.add(value);
  if (getConfig()) return;
  const { logFormat = "auto" } = settings;
  const isTerminal = process.stderr.isTTY === true;
  const hasColour = isTerminal && !process.env.NO_COLOR;
  const isText = logFormat === "auto" ? isTerminal : logFormat === "text";
  const stderr = (record: LogRecord): void =>
    void process.stderr.write(`${isText ? asText(lineOf(record), hasColour) : asJson(lineOf(record))}\n`);
  configureSync({
    sinks: { stderr },
    loggers: [
      { category: ["tickwire"], sinks: ["stderr"], lowestLevel },
      { category: ["logtape", "meta"], sinks: ["stderr"], lowestLevel: "warning" },
    ],
  });
  // LogTape drops its sinks in an exit listener of its own.
  process.prependListener("exit", summarise);
}

function lineOf({ timestamp, level, message, properties }: LogRecord): LogLine {
  const { roomId, clientId, playerId, detail } = properties as Partial<LogLine>;
  const time = new Date(timestamp).toISOString();
  return {
    time,
    level,
    message: properties.message === undefined ? message.join("") : String(properties.message),
    roomId,
    clientId,
    playerId,
    detail,
  };
}

export const isLogged = (level: Level): boolean => logger.isEnabledFor(level);

export function log(level: Level, message: string, ids: LogIds = {}, detail?: string): void {
  if (!isLogged(level)) return;
  // A fault that every client of a room runs into is one fault.
  const subject = level === "error" ? ids.roomId : (ids.clientId ?? ids.roomId);
  const identity = `${subject} ${message} ${detail}`.slice(0, IDENTITY_LENGTH);
  if (limiters[level].admits(identity, performance.now())) {
    const texts = Object.entries({ message, ...ids, detail }).filter(([, text]) => text !== undefined);
    const properties = Object.fromEntries(texts.map(([name, text]) => [name, scrub(String(text), secrets)]));
    logger[level](detail === undefined ? "{message}" : "{message}\n{detail}", properties);
  } else if (!isSummaryDue) {
    isSummaryDue = true;
    setTimeout(summarise, REPEAT_QUIET_MS).unref();
  }
}

function summarise(): void {
  isSummaryDue = false;
  for (const [level, limiter] of Object.entries(limiters)) {
    const { leftOut } = limiter;
    limiter.leftOut = 0;
    if (leftOut > 0)
      logger[level as Level]("{message}", { message: `lines left out, as repeats or in a flood: ${leftOut}` });
  }
}

export const logInfo = (message: string, ids?: LogIds): void => log("info", message, ids);
export const logWarning = (message: string, ids?: LogIds): void => log("warning", message, ids);

export function logError(where: string, error: unknown, ids?: LogIds): void {
  const text = describe(error);
  // A private key has many lines, and must stay in one piece to be recognised.
  const firstEnd = text.includes("PRIVATE KEY") ? -1 : text.indexOf("\n");
  if (firstEnd < 0) log("error", `${where} failed: ${text}`, ids);
  else log("error", `${where} failed: ${text.slice(0, firstEnd)}`, ids, text.slice(firstEnd + 1));
}

function describe(error: unknown): string {
  if (error instanceof StartError) return error.message;
  return error instanceof Error ? (error.stack ?? error.message) : String(error);
}
