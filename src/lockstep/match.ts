// A match as a game's client code sees it.
import type { Unsubscribe } from "../client/handlers.ts";
import type { EventType } from "../runtime/schema.ts";
import type { Desync, MatchEnd } from "./control.ts";
import type { Controls, WorldView } from "./definition.ts";

/** "waiting" is before the start, and "stalled" while inputs are more than a quarter of a second overdue. */
export type MatchStatus = "waiting" | "playing" | "stalled" | "catching-up" | "closed";

export interface MatchMember {
  readonly seat: number;
  readonly name: string;
}

export interface MatchStats {
  /** To the coordinator. */
  readonly rttMs: number;
  readonly inputDelayTicks: number;
  /** How many of the world's ticks are not yet confirmed. */
  readonly predictedTicks: number;
  /** These count from the join. */
  readonly rollbacks: number;
  readonly replayedTicks: number;
  /** The time for which a tick was due and its inputs had not come. */
  readonly stalledMs: number;
  /** UDP payloads. */
  readonly bytesReceived: number;
  readonly bytesSent: number;
}

export interface Match<Input = unknown, Data = unknown> {
  /** What to draw. With rollback, it includes the ticks that were run on guesses. */
  readonly world: WorldView<Input, Data>;
  /** From 0 to 1: how far the clock is between the world's last tick and its next. */
  readonly progress: number;
  /** The ticks before this one are final. */
  readonly confirmedTick: number;
  /** Undefined for a spectator. */
  readonly seat: number | undefined;
  readonly status: MatchStatus;
  /** The players who have a seat now. A change comes a little before or after `world.players` shows it. */
  readonly members: readonly MatchMember[];
  /** Those for whom the match is standing still. */
  readonly waitingFor: readonly MatchMember[];
  readonly stats: MatchStats;
  /** Resolves when this peer's part ends, however it does. The world keeps its last state. */
  readonly closed: Promise<MatchEnd>;

  /**
   * Call before drawing each frame. It sends an input for each tick that has passed, and runs the ticks that are due.
   * A function is called once for each input, so an order that it gives once is applied once. Only those that are on
   * their way when the match gives up waiting for this player are lost.
   */
  update(controls?: Controls<Input> | (() => Controls<Input> | undefined)): void;
  /** Hears each effect once, when its tick is confirmed. An effect of a wrong guess is never heard. */
  on<Effect>(type: EventType<Effect>, handler: (effect: Effect, info: { readonly tick: number }) => void): Unsubscribe;
  /** Hears of each tick when it is final, with the checksum of the state that it left. */
  onConfirm(handler: (tick: number, checksum: number) => void): Unsubscribe;
  /** Hears of any player's desync, by which time that player has been given the others' state. */
  onDesync(handler: (desync: Desync) => void): Unsubscribe;
  leave(): Promise<void>;
}
