// Real clients that play by themselves, over real sockets, and report what they met.

import type { LinkQuality } from "../client/link-model.ts";
import { Lobby } from "../client/lobby.ts";
import type { ClientRoom } from "../client/room.ts";
import type { RoomType } from "../game/definition.ts";
import { clientPlatform } from "../platform/native-client.ts";
import { seededRandom } from "../runtime/random.ts";
import type { Messages } from "../runtime/schema.ts";
import { randomPlayer } from "./random-player.ts";

const JOINS_AT_ONCE = 50;
const STATE_CHECK_MS = 1000;
const TURN_BASED_FRAMES_PER_SECOND = 4;

/** Called once for each bot that has joined. What it gives is called on every tick, to play. */
export type Bot<Types extends Messages = Messages> = (room: ClientRoom<Types>, random: () => number) => () => void;

export interface BotRun {
  readonly url: string;
  readonly roomName: string;
  readonly roomType: RoomType;
  readonly bot: Bot | undefined;
  readonly count: number;
  readonly seconds: number;
  readonly link: LinkQuality;
  readonly transport: "auto" | "websocket";
  readonly credential: string;
  readonly version: string | undefined;
}

export interface BotReport {
  connected: number;
  dropped: number;
  snapshotsPerSecond: number;
  bytesPerSecond: number;
  largestDatagram: number;
  rttMs: number;
  stateChecks: number;
  desyncs: number;
}

export class BotSwarm {
  /** Why bots could not join or were dropped, and how many. */
  readonly faults = new Map<string, number>();
  readonly #run: BotRun;
  readonly #rooms: ClientRoom[] = [];
  readonly #players: (() => void)[] = [];
  #stateChecks = 0;
  #desyncs = 0;
  #frames: ReturnType<typeof setTimeout> | undefined;

  constructor(run: BotRun) {
    this.#run = run;
  }

  /** Rates are measured from when the last bot has joined. `interrupted` ends the run early. */
  async play(interrupted: Promise<void>): Promise<BotReport> {
    const rooms = this.#rooms;
    const { count, seconds } = this.#run;
    let next = 0;
    const joiner = async (): Promise<void> => {
      while (next < count) await this.#join(next++);
    };
    await Promise.race([Promise.all(Array.from({ length: JOINS_AT_ONCE }, joiner)), interrupted]);
    next = count;

    const total = (key: "snapshots" | "bytesReceived" | "rttMs"): number =>
      rooms.reduce((sum, room) => sum + room.stats[key], 0);
    const before = { snapshots: total("snapshots"), bytes: total("bytesReceived"), atMs: performance.now() };
    await Promise.race([Bun.sleep(seconds * 1000), interrupted, Promise.all(rooms.map((room) => room.closed))]);
    const clientSeconds = (rooms.length * (performance.now() - before.atMs)) / 1000;
    const dropped = rooms.filter((room) => !room.isOpen);
    const report = {
      connected: rooms.length,
      dropped: dropped.length,
      snapshotsPerSecond: (total("snapshots") - before.snapshots) / clientSeconds || 0,
      bytesPerSecond: (total("bytesReceived") - before.bytes) / clientSeconds || 0,
      largestDatagram: rooms.reduce((largest, room) => Math.max(largest, room.stats.largestDatagram), 0),
      rttMs: total("rttMs") / rooms.length || 0,
      stateChecks: this.#stateChecks,
      desyncs: this.#desyncs,
    };
    for (const room of dropped) this.#noteFault(`dropped: ${(await room.closed).reason}`);
    clearTimeout(this.#frames);
    await Promise.all(rooms.map((room) => room.leave()));
    // The disconnects are still inside the link model.
    await Bun.sleep((this.#run.link.lagMs ?? 0) + (this.#run.link.jitterMs ?? 0));
    return report;
  }

  async #join(index: number): Promise<void> {
    const {
      url,
      roomName,
      roomType,
      link,
      transport,
      credential,
      bot = randomPlayer(roomType.$definition.input),
    } = this.#run;
    const random = seededRandom([index, Date.now(), 0, 0]);
    let room: ClientRoom;
    try {
      const lobby = await Lobby.$connect(
        url,
        { schema: roomType.schema, name: `Bot ${index + 1}`, credential, version: this.#run.version },
        clientPlatform,
      );
      room = await lobby
        .join(roomName, { transport, switches: { link, interpolation: false } })
        .finally(() => lobby.close());
    } catch (error) {
      this.#noteFault(`could not join: ${(error as Error).message}`);
      return;
    }
    this.#rooms.push(room);
    this.#players.push(bot(room, random));
    if (this.#rooms.length === 1) this.#playFrames(1000 / (room.tickRate || TURN_BASED_FRAMES_PER_SECOND));
    void this.#keepChecking(room, random);
  }

  #playFrames(periodMs: number): void {
    this.#frames = setInterval(() => {
      for (const [index, play] of this.#players.entries()) if (this.#rooms[index].isOpen) play();
    }, periodMs);
  }

  async #keepChecking(room: ClientRoom, random: () => number): Promise<void> {
    while (room.isOpen) {
      await Bun.sleep(STATE_CHECK_MS * (0.5 + random()));
      // A check that gets no answer counts as neither.
      const isRight = await room.checkState().catch(() => undefined);
      if (isRight === false) this.#desyncs++;
      if (isRight !== undefined) this.#stateChecks++;
    }
  }

  #noteFault(fault: string): void {
    this.faults.set(fault, (this.faults.get(fault) ?? 0) + 1);
  }
}
