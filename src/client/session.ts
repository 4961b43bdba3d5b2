// One connection to a room, from its handshake to its end: the packets, the timer and the promises.
import type { ClientPlatform, DatagramChannel, DatagramRoute, Transport } from "../platform/client-platform.ts";
import { ClientConnection, type ConnectionState } from "../protocol/netcode/client-connection.ts";
import { PacketCodec, packetSequence } from "../protocol/netcode/packets.ts";
import type { ConnectToken } from "../protocol/netcode/tokens.ts";
import type { GoodbyeReason } from "../protocol/snapshots.ts";
import { Downlink } from "./downlink.ts";
import { TickwireError } from "./errors.ts";
import { openImpaired } from "./impaired-channel.ts";
import { Messenger } from "./messenger.ts";
import { Presenter, type PresenterSetup } from "./presenter.ts";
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

export interface SessionSetup extends PresenterSetup {
  readonly platform: ClientPlatform;
  readonly token: ConnectToken;
  readonly route: DatagramRoute;
}

const codecs = new WeakMap<ClientPlatform["cipher"], PacketCodec>();

export class Session {
  readonly presenter: Presenter;
  readonly decoder: SnapshotDecoder;
  readonly messenger: Messenger;
  readonly uplink: Uplink;
  readonly downlink: Downlink;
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
  #readyFrame = NEVER;
  #isAnnouncing = false;
  #leaveByMs = NEVER;
  #timerAtMs = NEVER;
  #cancelTimer = (): void => {};

  static async open(setup: SessionSetup): Promise<Session> {
    const session = new Session(setup);
    session.#channel = await openImpaired(
      setup.platform,
      setup.route,
      () => setup.switches.link,
      (datagram) => session.#receive(datagram),
    );
    session.#poll();
    await session.joined.promise;
    return session;
  }

  private constructor(setup: SessionSetup) {
    const { platform, token, schema } = setup;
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
    this.presenter = new Presenter(setup, report);
    this.decoder = new SnapshotDecoder(schema);
    this.downlink = new Downlink(this.decoder);
    this.uplink = new Uplink(
      this.#connection,
      this.#codec,
      this.downlink.link.acks,
      this.presenter.sampler?.history,
      nowMs,
    );
    this.messenger = new Messenger(schema, this.uplink.link, platform, report);
    // A game that never looks at `ready` must not get an unhandled rejection from it.
    this.ready.promise.catch(() => {});
  }

  get isOpen(): boolean {
    return !this.closure && this.#leaveByMs === NEVER;
  }

  get transport(): Transport {
    return (this.#channel as DatagramChannel).transport;
  }

  update(controls: unknown): void {
    if (!this.isOpen || this.#isAnnouncing) return;
    if (this.presenter.update(controls, this.#platform.nowMs())) {
      this.uplink.hurry();
      this.#poll();
    }
    this.#announce();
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
    const { downlink } = this;
    downlink.take(this.#codec.reader, sequence, nowMs);
    if (downlink.wantsAck) this.uplink.oweAck(nowMs);
    if (downlink.hadSnapshot) this.#takeSnapshot(nowMs);
    if (downlink.goodbye) this.presenter.showNewest(nowMs);
    this.#announce();
  }

  #takeSnapshot(nowMs: number): void {
    const { decoder } = this;
    const { header } = decoder;
    this.totals.snapshots++;
    if (header.hasEveryEntity) this.#readyFrame = Math.min(this.#readyFrame, header.frame);
    if (header.hasChecksum) {
      this.#stateCheck?.resolve(decoder.checksum() === header.checksum);
      this.#stateCheck = undefined;
      this.uplink.wantsChecksum = false;
    }
    this.presenter.takeSnapshot(decoder, nowMs);
  }

  /** Runs the game's handlers for all that is now shown: entities first, then events. */
  #announce(): void {
    const { downlink, messenger, presenter } = this;
    const { scene, mirror } = presenter;
    downlink.offerMessages((reader) => messenger.take(reader, scene.forEvents, presenter.tick, !downlink.goodbye));
    this.#isAnnouncing = true;
    scene.announce();
    messenger.announce();
    this.#isAnnouncing = false;
    if (mirror.frame >= 0 && messenger.keepsUnheard) {
      messenger.keepsUnheard = mirror.frame < this.#readyFrame;
      this.joined.resolve();
      if (!messenger.keepsUnheard) this.ready.resolve();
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
    else
      this.#end(
        { reason: "timeout", message: `no answer from UDP port ${port} of ${address}, or through the relay` },
        "unreachable",
      );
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
