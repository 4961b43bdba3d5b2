// What each stage counts. `heartbeatMs` is when its worker last woke.
import { counterIndexes } from "../shm/counters.ts";

/** Why receive drops a datagram, or a part of one, in the order of its checks. */
export const DROP_REASONS = [
  "badSize",
  "badType",
  "unknownAddress",
  "alreadyConnected",
  "handshakeRate",
  "wrongProtocol",
  "tokenExpired",
  "tokenForged",
  "tokenForOtherServer",
  "tokenReused",
  "serverFull",
  "packetRate",
  "replayed",
  "forged",
  "malformed",
  "stale",
  "inputRate",
  "messageRate",
  "messageNotAllowed",
  "messageInvalid",
  "backlogFull",
  "ringFull",
] as const;

export type DropReason = (typeof DROP_REASONS)[number];

export const ReceiveCounter = counterIndexes([
  "heartbeatMs",
  "datagrams",
  "bytes",
  "connections",
  "timeouts",
  "sendFailures",
  ...DROP_REASONS,
]);

export const TICK_PHASES = ["joinsMs", "eventsMs", "inputsMs", "timersMs", "onTickMs", "publishMs"] as const;

export const TickCounter = counterIndexes([
  "heartbeatMs",
  "ticks",
  "overruns",
  "clockResets",
  "hookErrors",
  "inputsApplied",
  "inputsDropped",
  "rooms",
  "players",
  ...TICK_PHASES,
]);

export const SendCounter = counterIndexes([
  "heartbeatMs",
  "datagrams",
  "bytes",
  "snapshots",
  "snapshotBytes",
  "snapshotsRationed",
  "snapshotsSkipped",
  "framesSkipped",
  "encodes",
  "sendFailures",
]);
