// One connection to a room, from its handshake to its end: the packets, the timer and the promises.
import type { ClientPlatform, DatagramChannel } from "../platform/client-platform.ts";
import { ClientConnection, type ConnectionState } from "../protocol/netcode/client-connection.ts";
import { PacketCodec, packetSequence } from "../protocol/netcode/packets.ts";
import type { ConnectToken } from "../protocol/netcode/tokens.ts";
import type { GoodbyeReason } from "../protocol/snapshots.ts";
import type { InputType, Schema } from "../runtime/schema.ts";
import { Downlink, type Rates } from "./downlink.ts";
import { TickwireError } from "./errors.ts";
import { InputSampler } from "./input-sampler.ts";
import { Messenger } from "./messenger.ts";
import { Mirror } from "./mirror.ts";
import { SnapshotDecoder } from "./snapshot-decoder.ts";
import { Uplink } from "./uplink.ts";

const NEVER = Number.POSITIVE_INFINITY;
/** How long `leave` waits for reliable events to be acked. */
const FLUSH_MS = 3000;

export interface Closure {
  /** "disconnected" means that the server ended the connection, and its reason was lost on the way. */
  readonly reason: Exclude<GoodbyeReason, "refused"> | "left" | "disconnected";
  readonly message: string;
}

export interface SessionSetup extends Rates {
  readonly platform: ClientPlatform;
  readonly token: ConnectToken;
  readonly schema: Schema;
  readonly inputType: InputType | undefined;
}

const codecs = new WeakMap<ClientPlatform["cipher"], PacketCodec>();

export class Session {
  readonly mirror: Mirror;
  readonly decoder: SnapshotDecoder;
  readonly messenger: Messenger;
  readonly uplink: Uplink;
  readonly downlink: Downlink;
  readonly sampler: InputSampler | undefined;
  readonly totals = { snapshots: 0, bytesReceived: 0, bytesSent: 0, largestDatagram: 0 };
  /** Settled by the first update that is shown, by the first with every entity, and by the end. */
  readonly joined = Promise.withResolvers<void>();
  readonly ready = Promise.withResolvers<void>();
  readonly closed = Promise.withResolvers<Closure>();
  closure: Closure | undefined;

  readonly #platform: ClientPlatform;
  readonly #codec: PacketCodec;
  readonly #connection: ClientConnection;
  #channel: DatagramChannel | undefined;
  #stateCheck: PromiseWithResolvers<boolean> | undefined;
  #leaveByMs = NEVER;
  #timerAtMs = NEVER;
  #cancelTimer = (): void => {};

  static async open(setup: SessionSetup): Promise<Session> {
    const session = new Session(setup);
    session.#channel = await setup.platform.openDatagrams(setup.token.endpoints[0], (datagram) =>
      session.#receive(datagram),
    );
    session.#poll();
    await session.joined.promise;
    return session;
  }

  private constructor(setup: SessionSetup) {
    const { platform, token, schema, inputType } = setup;
    const nowMs = platform.nowMs();
    const report = (error: unknown): void => platform.reportError(error);
    this.#platform = platform;
    // A codec keeps a view for each packet length, so connections that share a cipher share that too.
    this.#codec = codecs.get(platform.cipher) ?? new PacketCodec(platform.cipher, token.protocolId);
    codecs.set(platform.cipher, this.#codec);
    const send = (datagram: Uint8Array, port: number, address: string): void => {
      this.totals.bytesSent += datagram.length;
      this.#channel?.send(datagram, port, address);
    };
    this.#connection = new ClientConnection(token, this.#codec, { send }, nowMs);
    this.sampler = inputType && new InputSampler(inputType, setup.tickRate);
    this.mirror = new Mirror(schema, report);
    this.decoder = new SnapshotDecoder(schema);
    this.downlink = new Downlink(setup, this.decoder, this.mirror);
    this.uplink = new Uplink(this.#connection, this.#codec, this.downlink.link.acks, this.sampler?.history, nowMs);
    this.messenger = new Messenger(schema, this.uplink.link, platform, report);
    // A game that never looks at `ready` must not get an unhandled rejection from it.
    this.ready.promise.catch(() => {});
  }

  get isOpen(): boolean {
    return !this.closure && this.#leaveByMs === NEVER;
  }

  sample(controls: unknown): void {
    if (!this.sampler) throw new TypeError("this room has no input message");
    if (!this.isOpen || this.sampler.sample(controls, this.#platform.nowMs()) === 0) return;
    this.uplink.hurry();
    this.#poll();
  }

  /** Has what was just queued sent soon, together with whatever else the game sends in this turn. */
  flushSoon(): void {
    this.#wakeAt(this.uplink.nextAtMs(this.#platform.nowMs()));
  }

  checkState(): Promise<boolean> {
    this.#stateCheck ??= Promise.withResolvers();
    this.uplink.wantsChecksum = true;
    this.flushSoon();
    return this.#stateCheck.promise;
  }

  leave(): void {
    this.#leaveByMs = Math.min(this.#leaveByMs, this.#platform.nowMs() + FLUSH_MS);
    this.#poll();
  }

  #receive(datagram: Uint8Array): void {
    if (this.closure) return;
    const nowMs = this.#platform.nowMs();
    this.totals.bytesReceived += datagram.length;
    this.totals.largestDatagram = Math.max(this.totals.largestDatagram, datagram.length);
    if (this.#connection.receive(datagram, nowMs)) this.#takePayload(packetSequence(datagram), nowMs);
    this.#poll();
  }

  #takePayload(sequence: number, nowMs: number): void {
    const { downlink, messenger } = this;
    const { header } = this.decoder;
    downlink.take(this.#codec.reader, sequence, nowMs, messenger);
    if (downlink.wantsAck) this.uplink.oweAck(nowMs);
    if (downlink.hadSnapshot) this.totals.snapshots++;
    if (downlink.hadSnapshot && header.hasChecksum) {
      this.#stateCheck?.resolve(this.decoder.checksum() === header.checksum);
      this.#stateCheck = undefined;
      this.uplink.wantsChecksum = false;
    }
    if (downlink.changedMirror) this.mirror.announce();
    messenger.announce();
    if (downlink.changedMirror && messenger.keepsUnheard) {
      this.joined.resolve();
      if (header.hasEveryEntity) this.ready.resolve();
      messenger.keepsUnheard = !header.hasEveryEntity;
    }
    if (!downlink.goodbye) return;
    const { reason, message, code } = downlink.goodbye;
    this.#end({ reason: reason === "refused" ? "kicked" : reason, message }, code);
  }

  #poll(): void {
    if (this.closure) return;
    const nowMs = this.#platform.nowMs();
    const connection = this.#connection;
    const isConnected = connection.state === "connected";
    if (isConnected) this.uplink.flush(nowMs);
    const pollAtMs = connection.poll(nowMs);
    const isLeaving = this.#leaveByMs < NEVER;
    if (isLeaving && (nowMs >= this.#leaveByMs || this.uplink.link.reliable.backlogBytes === 0)) {
      this.#end({ reason: "left", message: "" });
    } else if (pollAtMs === NEVER) {
      this.#endUnannounced(connection.state);
    } else {
      this.#wakeAt(Math.min(pollAtMs, this.#leaveByMs, isConnected ? this.uplink.nextAtMs(nowMs) : NEVER));
    }
  }

  /** A timer that is set too early is left to fire, which is cheaper than setting one for each packet. */
  #wakeAt(atMs: number): void {
    if (atMs >= this.#timerAtMs || this.closure) return;
    const nowMs = this.#platform.nowMs();
    this.#cancelTimer();
    this.#timerAtMs = Math.max(atMs, nowMs);
    this.#cancelTimer = this.#platform.after(this.#timerAtMs - nowMs, () => {
      this.#timerAtMs = NEVER;
      this.#poll();
    });
  }

  #endUnannounced(state: ConnectionState): void {
    const { address, port } = this.#connection.server;
    if (state === "disconnected") this.#end({ reason: "disconnected", message: "" });
    else if (state === "timed-out") this.#end({ reason: "timeout", message: "the server has gone silent" });
    else if (state === "denied")
      this.#end({ reason: "kicked", message: "the server has no free connection" }, "server-full");
    else this.#end({ reason: "timeout", message: `no answer from UDP port ${port} of ${address}` }, "unreachable");
  }

  #end(closure: Closure, code?: string): void {
    if (this.closure) return;
    this.closure = closure;
    this.#cancelTimer();
    this.#connection.disconnect(this.#platform.nowMs());
    this.#channel?.close();
    const error = code ? new TickwireError(code, closure.message) : closedError(closure);
    this.joined.reject(error);
    this.ready.reject(error);
    this.#stateCheck?.reject(error);
    this.messenger.rejectAll(error);
    this.closed.resolve(closure);
  }
}

export const closedError = ({ reason, message }: Closure): TickwireError =>
  new TickwireError("closed", `the connection to the room has ended (${reason}${message && `: ${message}`})`);
