// The rooms that exist, and the seats that are promised in them. Only this thread gives out seats, so
// however joins race, a room never goes over its cap.
import { Refusal } from "../../game/refusal.ts";
import { type PipelineConfig, TOKEN_LIFETIME_SECONDS } from "../config.ts";
import type { RoomSummary, SeatAnswer, SeatRequest } from "../control.ts";
import type { RoomKind } from "./game-room.ts";
import { RoomOutbox } from "./room-outbox.ts";
import { type Lease, RoomPool } from "./room-pool.ts";
import { RoomRunner, type RunnerContext } from "./room-runner.ts";
import type { SendQueue } from "./send-queue.ts";
import { TickClock } from "./tick-clock.ts";

/** A little longer than the token, so that a connection made at its last moment still finds its seat. */
const RESERVATION_MS = (TOKEN_LIFETIME_SECONDS + 2) * 1000;

export interface RoomEntry {
  readonly runner: RoomRunner;
  readonly lease: Lease;
  /** A turn-based room has none. */
  readonly clock: TickClock | undefined;
  emptySinceMs: number;
}

export interface Reservation {
  readonly runner: RoomRunner;
  readonly seat: number;
  readonly request: SeatRequest;
  readonly expiresAtMs: number;
}

const refused = (code: string, message: string): SeatAnswer => ({ kind: "refused", code, message });

export class RoomDirectory {
  /** Oldest first, which is also the order in which open rooms are filled. */
  readonly entries: RoomEntry[] = [];
  readonly pool: RoomPool;
  isDraining = false;

  readonly #config: PipelineConfig;
  readonly #kinds: readonly RoomKind[];
  readonly #queues: readonly SendQueue[];
  readonly #context: RunnerContext;
  /** By ticket, oldest first. */
  readonly #reservations = new Map<number, Reservation>();
  #nextTicket: number;

  constructor(
    config: PipelineConfig,
    kinds: readonly RoomKind[],
    queues: readonly SendQueue[],
    context: RunnerContext,
  ) {
    this.pool = new RoomPool(config.sendWorkers);
    this.#config = config;
    this.#kinds = kinds;
    this.#queues = queues;
    this.#context = context;
    this.#nextTicket = config.firstCounter | 0;
  }

  find(roomId: string): RoomRunner | undefined {
    return this.entries.find(({ runner }) => runner.room.id === roomId)?.runner;
  }

  /** Keyed rooms are for those who know the key, so they are neither listed nor filled. */
  list(roomType: number): RoomSummary[] {
    return this.#openRooms(roomType)
      .filter(({ runner }) => runner.room.key === undefined)
      .map(({ runner: { room, seats, spec } }) => ({
        id: room.id,
        players: seats.count,
        maxPlayers: spec.maxPlayers,
        locked: room.locked,
      }));
  }

  reserve(request: SeatRequest): SeatAnswer {
    if (this.isDraining) return refused("shutting-down", "the server is shutting down");
    const seated = this.entries.reduce((total, { runner }) => total + runner.seats.count, 0);
    if (seated >= this.#config.maxClients) return refused("server-full", `the server already has ${seated} players`);

    const { roomId, key } = request;
    const existing = this.#openRooms(request.roomType).find(({ runner: { room, seats } }) => {
      if (roomId !== undefined) return room.id === roomId;
      return room.key === key && (key !== undefined || (!request.create && !room.locked && !seats.isFull));
    });
    if (!existing && roomId !== undefined) return refused("room-not-found", `there is no room ${roomId}`);
    if (existing?.runner.room.locked) return refused("room-locked", "the room is locked");
    if (existing?.runner.seats.isFull)
      return refused("room-full", `the room already has ${existing.runner.seats.count} players`);
    const entry = existing ?? this.#create(request);
    if ("kind" in entry) return entry;

    const { runner, lease } = entry;
    const seat = runner.seats.take();
    const ticket = this.#nextTicket;
    this.#nextTicket = (ticket + 1) | 0;
    this.#reservations.set(ticket, {
      runner,
      seat,
      request,
      expiresAtMs: this.#context.clock.nowMs() + RESERVATION_MS,
    });
    return { kind: "seat", ticket, sender: lease.senders[seat % lease.senders.length], roomId: runner.room.id };
  }

  /** Gives a reservation once. */
  claim(ticket: number): Reservation | undefined {
    const reservation = this.#reservations.get(ticket);
    this.#reservations.delete(ticket);
    return reservation;
  }

  /** Frees the seats whose clients never came, and gives the time at which the next would be. */
  expireReservations(nowMs: number): number {
    if (this.#reservations.size === 0) return Number.POSITIVE_INFINITY;
    for (const [ticket, { runner, seat, expiresAtMs }] of this.#reservations) {
      if (expiresAtMs > nowMs) return expiresAtMs;
      this.#reservations.delete(ticket);
      runner.seats.release(seat);
    }
    return Number.POSITIVE_INFINITY;
  }

  remove(entry: RoomEntry): void {
    this.entries.splice(this.entries.indexOf(entry), 1);
    this.pool.giveBack(entry.lease, entry.runner.spec.maxPlayers);
  }

  #openRooms(roomType: number): RoomEntry[] {
    return this.entries.filter(({ runner }) => runner.kind.index === roomType && !runner.room.farewell);
  }

  #create({ roomType, key, options }: SeatRequest): RoomEntry | SeatAnswer {
    const context = this.#context;
    const kind = this.#kinds[roomType];
    const { name, maxRooms, maxPlayers, tickRate, sendRate } = kind.layout.spec;
    if (this.#openRooms(roomType).length >= maxRooms)
      return refused("room-full", `all ${maxRooms} ${name} rooms are in use`);
    const lease = this.pool.lease(roomType, maxPlayers);
    if (!lease) return { kind: "needs-memory" };

    const id = [0, 1].map(() => (context.host.randomWord() >>> 0).toString(36).padStart(7, "0")).join("");
    const queues = lease.senders.map((sender) => this.#queues[sender]);
    const outbox = new RoomOutbox(kind.layout, lease.memory.id, lease.generation, queues, context.scratch);
    const runner = new RoomRunner(
      { id, key, kind, outbox, frames: kind.layout.framesIn(lease.memory.buffer) },
      context,
    );
    try {
      runner.create(options);
    } catch (error) {
      runner.isClosed = true;
      outbox.close({ reason: "room-closed", message: "" });
      this.pool.giveBack(lease, maxPlayers);
      if (error instanceof Refusal) return refused(error.code, error.message);
      runner.guard.caught(error, "onCreate", undefined);
      return refused("internal", "the room failed to start");
    }
    const clock = tickRate === 0 ? undefined : new TickClock(tickRate, sendRate, context.clock.nowMs());
    const entry = { runner, lease, clock, emptySinceMs: Number.POSITIVE_INFINITY };
    this.entries.push(entry);
    return entry;
  }
}
