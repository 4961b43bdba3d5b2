// What a client does with each payload from the server.
import { InboundLink } from "../protocol/link/inbound-link.ts";
import { LinkHeader } from "../protocol/link/link-header.ts";
import { MAX_MESSAGE_BYTES } from "../protocol/messages.ts";
import { expandNear } from "../protocol/sequence.ts";
import { DownstreamBody, type Goodbye, readBodyKind, readGoodbye, tickOfFrame } from "../protocol/snapshots.ts";
import type { BitReader } from "../runtime/bit-reader.ts";
import type { Messenger, TickGate } from "./messenger.ts";
import type { Mirror } from "./mirror.ts";
import type { SnapshotDecoder } from "./snapshot-decoder.ts";

export interface Rates {
  /** Both are 0 in a turn-based room. */
  readonly tickRate: number;
  readonly sendRate: number;
}

const MALFORMED: Goodbye = { reason: "protocol-error", message: "the server sent a packet that cannot be read" };

export class Downlink {
  readonly link = new InboundLink(MAX_MESSAGE_BYTES);
  // What the last packet did.
  wantsAck = false;
  hadSnapshot = false;
  changedMirror = false;
  goodbye: Goodbye | undefined;

  readonly #rates: Rates;
  readonly #decoder: SnapshotDecoder;
  readonly #mirror: Mirror;
  readonly #header = new LinkHeader();
  #newestSnapshot = -1;

  readonly #anyTick: TickGate = (lowTick) => expandNear(lowTick, 32, this.tick);
  /** In a turn-based room a message waits for the state that goes with it, so that an update is seen whole. */
  readonly #shownTicks: TickGate = (lowTick) => {
    const tick = expandNear(lowTick, 32, this.tick);
    return tick <= this.tick ? tick : undefined;
  };

  constructor(rates: Rates, decoder: SnapshotDecoder, mirror: Mirror) {
    this.#rates = rates;
    this.#decoder = decoder;
    this.#mirror = mirror;
  }

  /** The server's tick that the mirror shows. */
  get tick(): number {
    return tickOfFrame(Math.max(this.#mirror.frame, 0), this.#rates.tickRate, this.#rates.sendRate);
  }

  /** Runs no game code, since a handler that sends would overwrite the packet in the cipher's work area. */
  take(reader: BitReader, sequence: number, nowMs: number, messenger: Messenger): void {
    const header = this.#header;
    header.read(reader);
    const kind = readBodyKind(reader);
    const isSnapshot = kind === DownstreamBody.Snapshot;
    // A snapshot that a newer one has overtaken is neither read nor acked.
    this.hadSnapshot = isSnapshot && sequence > this.#newestSnapshot && !reader.failed;
    this.changedMirror = false;
    this.wantsAck = isSnapshot || header.segments.count + header.unreliable.count > 0;
    if (kind === DownstreamBody.Goodbye) this.goodbye = readGoodbye(reader);
    if (reader.failed || (this.hadSnapshot && !this.#decoder.read(reader))) {
      this.hadSnapshot = false;
      this.goodbye = MALFORMED;
      return;
    }
    this.link.accept(header, reader.bytes, sequence, nowMs, this.hadSnapshot || !isSnapshot);
    if (this.hadSnapshot) this.#show(sequence);
    if (header.unreliable.count > 0 && this.link.admitsUnreliable(sequence)) this.#takeUnreliable(reader, messenger);
    this.#takeReliable(messenger);
  }

  #show(sequence: number): void {
    const { header, touched } = this.#decoder;
    this.#newestSnapshot = sequence;
    this.changedMirror = this.#rates.tickRate > 0 || header.isComplete;
    if (this.changedMirror) this.#mirror.show(touched, header);
  }

  #takeUnreliable(reader: BitReader, messenger: Messenger): void {
    const { count, starts, lengths } = this.#header.unreliable;
    for (let i = 0; i < count; i++) {
      const outcome = messenger.take(reader.open(starts[i], lengths[i]), this.#mirror.forEvents, this.#anyTick);
      if (outcome === "malformed") this.goodbye = MALFORMED;
    }
  }

  #takeReliable(messenger: Messenger): void {
    const stream = this.link.reliable;
    if (this.#mirror.frame < 0 && !this.goodbye) return;
    const gate = this.#rates.tickRate === 0 && !this.goodbye ? this.#shownTicks : this.#anyTick;
    for (let reader = stream.peek(); reader; reader = stream.peek()) {
      const outcome = messenger.take(reader, this.#mirror.forEvents, gate);
      if (outcome === "malformed") this.goodbye = MALFORMED;
      if (outcome !== "taken") return;
      stream.consume();
    }
    if (stream.isBroken) this.goodbye = MALFORMED;
  }
}
