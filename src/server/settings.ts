// Every setting of a server, once. Flags, environment variables and the keys of the config file all come from here.
import { isIP } from "node:net";
import { z } from "zod";
import { DEFAULT_LIMITS, MAX_SEND_WORKERS } from "../pipeline/config.ts";
import { StartError } from "./errors.ts";

const whole = (min: number, max: number): z.ZodNumber => {
  const error = `a whole number from ${min} to ${max}`;
  return z.number({ error }).refine((value) => Number.isInteger(value) && value >= min && value <= max, { error });
};

const text = (error: string, isValid: (value: string) => boolean): z.ZodString =>
  z.string({ error }).refine(isValid, { error });

const oneOf = <const Values extends readonly [string, ...string[]]>(
  values: Values,
): z.ZodEnum<{ [Value in Values[number]]: Value }> =>
  z.enum(values, { error: `one of ${values.join(", ")}` }) as z.ZodEnum<{ [Value in Values[number]]: Value }>;

const port = whole(0, 65_535);
const ipAddress = text(
  "an IP address, such as 127.0.0.1 or 0.0.0.0",
  (value) => value === "localhost" || isIP(value) !== 0,
).overwrite((value) => (value === "localhost" ? "127.0.0.1" : value));

export const SETTINGS = {
  host: ipAddress.default("127.0.0.1").describe("the address to listen on, for UDP and HTTP"),
  port: port.default(7777).describe("the UDP port; 0 takes any free one"),
  httpPort: port.default(8080).describe("the port of the lobby, the game's routes, /healthz and /readyz"),
  adminPort: port.default(9090).describe("the port of /metrics, on loopback only"),
  webrtcPort: port.optional().describe("the UDP port for browsers; by default the one after --port, if it is free"),
  publicAddress: ipAddress.optional().describe("the IP address to which clients send UDP, if it is not the lobby's"),
  publicPort: whole(1, 65_535).optional().describe("the UDP port that clients use, if one is forwarded to --port"),
  dataDir: text("a path", (value) => value !== "")
    .default("data")
    .describe("where the game's services keep files"),
  drainSeconds: whole(0, 86_400).default(30).describe("how long matches get to finish at shutdown"),
  logLevel: oneOf(["debug", "info", "warning", "error"]).default("info").describe("the least that is logged"),
  sendWorkers: whole(1, MAX_SEND_WORKERS).default(DEFAULT_LIMITS.sendWorkers).describe("threads that encode and send"),
  sendPath: oneOf(["auto", "portable"]).default("auto").describe("portable sends through the receive worker"),
  maxClients: whole(1, 65_536).default(DEFAULT_LIMITS.maxClients).describe("connections at once, over all rooms"),
  timeoutSeconds: whole(1, 3600).default(DEFAULT_LIMITS.timeoutSeconds).describe("the silence that ends a connection"),
  stallSeconds: whole(2, 86_400).default(10).describe("how long a worker may hang before the server ends"),
  packetsPerSecond: whole(150, 100_000).default(DEFAULT_LIMITS.packetsPerSecond).describe("from one connection"),
  messagesPerSecond: whole(1, 100_000)
    .default(DEFAULT_LIMITS.messagesPerSecond)
    .describe("events and requests from one connection"),
  handshakesPerSecond: whole(10, 1_000_000)
    .default(DEFAULT_LIMITS.handshakesPerSecond)
    .describe("handshake packets in all; one address gets a fifth"),
  maxBacklogBytes: whole(2 * 2 ** 20, 2 ** 30)
    .default(DEFAULT_LIMITS.maxBacklogBytes)
    .describe("reliable bytes waiting for one client"),
};

export type SettingName = keyof typeof SETTINGS;
export type Settings = { readonly [Name in SettingName]: z.output<(typeof SETTINGS)[Name]> };

export const SETTING_NAMES = Object.keys(SETTINGS) as SettingName[];

/** `httpPort` is `--http-port`, and `http-port` in the config file. */
export const kebabCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** `source` names the value in the way that its author wrote it. */
export function checkSetting(name: SettingName, value: unknown, source: string): unknown {
  const result = SETTINGS[name].safeParse(value);
  if (result.success) return result.data;
  const shown = typeof value === "number" || typeof value === "bigint" ? value : JSON.stringify(value);
  throw new StartError(`${source} must be ${result.error.issues[0].message}, but is ${shown}`);
}

export function withDefaults(given: Partial<Settings>): Settings {
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(SETTINGS, name));
  if (unknown !== undefined) throw new StartError(`there is no setting "${unknown}"`);
  return Object.fromEntries(SETTING_NAMES.map((name) => [name, checkSetting(name, given[name], name)])) as Settings;
}
