// The start of every payload, in both directions.
//
// | flag, then | ack 16, delay 8, flag "all earlier acked", else 32 bits       |
// | each flag  | a reliable segment: stream offset 24, length 11, aligned bytes |
// | each flag  | an unreliable message: length 11, aligned bytes                |
import type { BitReader } from "../../runtime/bit-reader.ts";
import type { BitWriter } from "../../runtime/bit-writer.ts";
import { lowBits } from "../sequence.ts";
import { ACK_BITS, type AckRecord } from "./ack-record.ts";

export const OFFSET_BITS = 24;
const LENGTH_BITS = 11;
const DELAY_BITS = 8;
const UNKNOWN_DELAY = (1 << DELAY_BITS) - 1;
/** The most that the header of a segment or a message takes, padding included. */
export const PART_HEADER_BYTES = 6;
export const MAX_PARTS = 64;

export function writeAcks(writer: BitWriter, acks: AckRecord, nowMs: number): void {
  if (!writer.writeFlag(acks.newest >= 0)) return;
  writer.write(lowBits(acks.newest, ACK_BITS), ACK_BITS);
  writer.write(Math.min(Math.max(nowMs - acks.newestArrivedAtMs, 0), UNKNOWN_DELAY) | 0, DELAY_BITS);
  if (!writer.writeFlag(acks.earlier === -1)) writer.write(acks.earlier, 32);
}

export function writeSegment(
  writer: BitWriter,
  offset: number,
  bytes: Uint8Array,
  start: number,
  length: number,
): void {
  writer.writeFlag(true);
  writer.write(lowBits(offset, OFFSET_BITS), OFFSET_BITS);
  writer.write(length, LENGTH_BITS);
  writer.writeBytes(bytes, start, length);
}

export function writeUnreliable(writer: BitWriter, bytes: Uint8Array, start: number, length: number): void {
  writer.writeFlag(true);
  writer.write(length, LENGTH_BITS);
  writer.writeBytes(bytes, start, length);
}

/** Runs of bytes in the packet being read. */
export class Parts {
  count = 0;
  readonly offsets = new Int32Array(MAX_PARTS);
  readonly starts = new Int32Array(MAX_PARTS);
  readonly lengths = new Int32Array(MAX_PARTS);

  read(reader: BitReader, offsetBits: number): void {
    for (this.count = 0; reader.readFlag(); this.count++) {
      if (this.count === MAX_PARTS) {
        reader.fail();
        return;
      }
      this.offsets[this.count] = reader.read(offsetBits);
      this.lengths[this.count] = reader.read(LENGTH_BITS);
      this.starts[this.count] = reader.skipBytes(this.lengths[this.count]);
    }
  }
}

/** A header that has been read but not acted on, since the rest of its packet may yet prove malformed. */
export class LinkHeader {
  /** The low bits, or -1. */
  ack = -1;
  earlier = 0;
  /** NaN if unknown. */
  ackDelayMs = 0;
  readonly segments = new Parts();
  readonly unreliable = new Parts();

  read(reader: BitReader): void {
    this.ack = reader.readFlag() ? reader.read(ACK_BITS) : -1;
    if (this.ack >= 0) {
      const delayMs = reader.read(DELAY_BITS);
      this.ackDelayMs = delayMs === UNKNOWN_DELAY ? Number.NaN : delayMs;
      this.earlier = reader.readFlag() ? -1 : reader.read(32);
    }
    this.segments.read(reader, OFFSET_BITS);
    this.unreliable.read(reader, 0);
  }
}
