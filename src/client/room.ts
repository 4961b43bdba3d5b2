// A room as a game's client code sees it.
import type { Entity } from "../runtime/entity.ts";
import type { EntityType, EventType, InitOf, InputType, Messages, RequestType } from "../runtime/schema.ts";
import type { Unsubscribe } from "./handlers.ts";
import type { EventInfo } from "./messenger.ts";
import { type Closure, closedError, type Session } from "./session.ts";
import type { RemovalReason } from "./snapshot-decoder.ts";

const DEFAULT_REQUEST_TIMEOUT_MS = 10_000;

export type InputOf<Types extends Messages> = InitOf<Extract<Types[keyof Types], InputType>>;
type HandleOf<Type> = Type extends EntityType<infer Handle> ? Handle : never;

export interface LinkStats {
  /** Smoothed, and without the time for which the server sat on an ack. */
  readonly rttMs: number;
  /** Of the packets that this client recently sent. */
  readonly lossPercent: number;
  /** These count from the join. Bytes are UDP payloads. */
  readonly snapshots: number;
  readonly bytesReceived: number;
  readonly bytesSent: number;
  readonly largestDatagram: number;
}

export interface RoomIdentity {
  readonly roomId: string;
  readonly roomType: string;
  readonly tickRate: number;
}

export class ClientRoom<Types extends Messages = Messages> {
  readonly id: string;
  readonly type: string;
  /** 0 in a turn-based room. */
  readonly tickRate: number;
  /** Resolves once every entity in view has arrived. */
  readonly ready: Promise<void>;
  /** Resolves when the connection ends, however it does. The entities keep their last state. */
  readonly closed: Promise<Closure>;
  /** @internal */
  readonly $session: Session;

  /** @internal */
  constructor(identity: RoomIdentity, session: Session) {
    this.id = identity.roomId;
    this.type = identity.roomType;
    this.tickRate = identity.tickRate;
    this.ready = session.ready.promise;
    this.closed = session.closed.promise;
    this.$session = session;
  }

  get isOpen(): boolean {
    return this.$session.isOpen;
  }

  /** The server's tick of the newest state. */
  get tick(): number {
    return this.$session.downlink.tick;
  }

  get team(): number | undefined {
    return this.$session.mirror.team;
  }

  get avatar(): HandleOf<Types[keyof Types]> | undefined {
    return this.$session.mirror.avatar as HandleOf<Types[keyof Types]> | undefined;
  }

  get stats(): LinkStats {
    const { roundTrip, loss } = this.$session.uplink.link;
    return { rttMs: roundTrip.smoothedMs, lossPercent: loss * 100, ...this.$session.totals };
  }

  /** The avatar, if it is of this type. */
  avatarAs<Handle extends Entity>(type: EntityType<Handle>): Handle | undefined {
    const { avatar } = this.$session.mirror;
    return avatar?.$is(type) ? avatar : undefined;
  }

  /** The entities in view. The array does not change afterwards. */
  all<Handle extends Entity>(type: EntityType<Handle>): readonly Handle[] {
    return this.$session.mirror.all(type) as readonly Handle[];
  }

  /** Call on every frame, with the player's controls. One input is sent for each tick that has passed. */
  update(controls?: InputOf<Types>): void {
    if (controls !== undefined) this.$session.sample(controls);
  }

  /** Called at once for each entity that is already in view. */
  onAdd<Handle extends Entity>(type: EntityType<Handle>, handler: (entity: Handle) => void): Unsubscribe {
    return this.$session.mirror.onAdd(type, handler);
  }

  onChange<Handle extends Entity>(
    type: EntityType<Handle>,
    handler: (entity: Handle, previous: ReturnType<Handle["$copy"]>) => void,
  ): Unsubscribe {
    this.all(type);
    return this.$session.mirror.changed.add(type, handler);
  }

  onRemove<Handle extends Entity>(
    type: EntityType<Handle>,
    handler: (entity: Handle, reason: RemovalReason) => void,
  ): Unsubscribe {
    this.all(type);
    return this.$session.mirror.removed.add(type, handler);
  }

  /** A type's first handler also gets the reliable events that came before the room was `ready`. */
  on<Event>(
    type: EventType<Event, never, "server" | "both">,
    handler: (event: Event, info: EventInfo) => void,
  ): Unsubscribe {
    return this.$session.messenger.on(type, handler);
  }

  /** False if it was not sent: it is over its rate limit, 8 MiB are already waiting, or the room is closed. */
  send<Init>(type: EventType<unknown, Init, "client" | "both">, event?: NoInfer<Init>): boolean {
    const session = this.$session;
    if (!session.isOpen || !session.messenger.send("event", type, event)) return false;
    session.flushSoon();
    return true;
  }

  /** Rejects with a TickwireError. After a "timeout" the room may still act on the request. */
  async request<Init, Reply>(
    type: RequestType<unknown, Init, Reply>,
    request?: NoInfer<Init>,
    { timeoutMs = DEFAULT_REQUEST_TIMEOUT_MS }: { readonly timeoutMs?: number } = {},
  ): Promise<Reply> {
    const reply = this.#open().messenger.request(type, request, timeoutMs);
    this.$session.flushSoon();
    return reply as Promise<Reply>;
  }

  /** Whether this client holds exactly what the server says it should. It waits for a snapshot that has room for all. */
  async checkState(): Promise<boolean> {
    return this.#open().checkState();
  }

  /** Delivers the reliable events that were sent, for up to 3 seconds, and disconnects. */
  async leave(): Promise<void> {
    this.$session.leave();
    await this.closed;
  }

  #open(): Session {
    if (this.isOpen) return this.$session;
    throw closedError(this.$session.closure ?? { reason: "left", message: "" });
  }
}
