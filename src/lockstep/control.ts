// The reliable messages of a match, which are ordinary protobuf: see schema/lockstep/control.proto.
import {
  create,
  type DescMessage,
  fromBinary,
  type MessageInitShape,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import { type Desync as DesyncNotice, NoticeSchema, ReportSchema } from "../../gen/lockstep/control_pb.ts";

export type ReportBody = MessageInitShape<typeof ReportSchema>["body"];
export type NoticeBody = MessageInitShape<typeof NoticeSchema>["body"];

/** One way of a connection. The bytes are valid only during the call. */
export interface Channel {
  /** Arrives once or never, and never out of order. */
  sendPacket(bytes: Uint8Array): void;
  /** Arrives once, in order. */
  sendControl(bytes: Uint8Array): void;
}

export const packReport = (body: ReportBody): Uint8Array => toBinary(ReportSchema, create(ReportSchema, { body }));
export const packNotice = (body: NoticeBody): Uint8Array => toBinary(NoticeSchema, create(NoticeSchema, { body }));

/** Undefined if the bytes are not valid. */
export function unpack<Type extends DescMessage>(type: Type, bytes: Uint8Array): MessageShape<Type> | undefined {
  try {
    return fromBinary(type, bytes, { readUnknownFields: false });
  } catch {
    return undefined;
  }
}

export interface Desync {
  /** The first tick after which the states differed. */
  readonly tick: number;
  /** Of the player who differed from the rest. Undefined for a spectator, and in a sync test. */
  readonly seat: number | undefined;
  /** Such as "Unit.hp", or "data" for custom state. Undefined if the states could no longer be compared. */
  readonly field: string | undefined;
  /** All of that in a sentence, with the entity and both values. */
  readonly message: string;
}

export interface Difference {
  readonly field: string;
  readonly detail: string;
}

export function describeDesync(tick: number, seat: number | undefined, difference: Difference | undefined): Desync {
  const who = seat === undefined ? "" : ` in seat ${seat}`;
  const what = difference?.field ? `: ${difference.field} ${difference.detail}` : "";
  return { tick, seat, field: difference?.field || undefined, message: `desync at tick ${tick}${who}${what}` };
}

export const desyncOf = ({ tick, seat, difference }: DesyncNotice): Desync => describeDesync(tick, seat, difference);

export const END_REASONS = [
  "left",
  "ended",
  "connection-lost",
  "kicked",
  "stalled",
  "desync",
  "state-lost",
  "update-required",
  "protocol-error",
  "error",
] as const;

export interface MatchEnd {
  readonly reason: (typeof END_REASONS)[number];
  readonly message: string;
}
