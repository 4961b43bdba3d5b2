// The players who wait for a match, and the rooms that are made for them.
import type { Enqueue, Join } from "../../gen/tickwire/lobby_pb.ts";
import { Refusal } from "../game/errors.ts";
import type { MatchRules } from "../game/settings.ts";
import type { Scheduler } from "../platform/client-platform.ts";
import { type Answer, encodeAnswer, failureOf, type SeatInit, type Visitor } from "./answers.ts";
import type { Groups } from "./groups.ts";
import { findMatches, type Ticket } from "./matcher.ts";
import type { Application, Seating, SeatingSetup } from "./seating.ts";
import type { ReportError } from "./services.ts";

const PASS_MS = 250;
const ALREADY_QUEUED = new Refusal("already-queued", "this player is already waiting for a match");

interface Waiter {
  readonly visitor: Visitor;
  readonly join: Join;
  readonly ticket: number;
  readonly roomType: number;
  readonly party: string;
  readonly rating: number;
  readonly sinceMs: number;
}

interface Party extends Ticket {
  readonly waiters: readonly Waiter[];
}

export interface QueueSetup extends Pick<SeatingSetup, "game" | "config" | "context"> {
  readonly seating: Seating;
  readonly groups: Groups;
  readonly scheduler: Scheduler;
  readonly report: ReportError;
  hold(work: Promise<void>): Promise<void>;
}

export class MatchQueue {
  readonly #setup: QueueSetup;
  /** By player id, so that nobody meets themselves. */
  readonly #waiters = new Map<string, Waiter>();
  /** Each visitor's latest entry. While the game's services are asked about one, its visitor may withdraw it. */
  readonly #applying = new Map<Visitor, Enqueue>();
  #isPassDue = false;
  #refusal: Refusal | undefined;

  constructor(setup: QueueSetup) {
    this.#setup = setup;
  }

  async add(visitor: Visitor, request: Enqueue): Promise<void> {
    const { game, config, seating, groups, context, scheduler } = this.#setup;
    const { join, party, ticket } = request;
    const { player } = visitor;
    if (!join || join.target.case || join.spectate)
      throw new Refusal("bad-request", "a queue takes a room type and its options");
    const { name, matchRules } = config.rooms[seating.typeNamed(join.roomType)];
    if (!matchRules) throw new Refusal("bad-request", `the ${name} room has no matchmaking`);
    if (party) groups.requireMember(visitor, party);

    if (this.#waiters.has(player.id)) throw ALREADY_QUEUED;
    this.#applying.set(visitor, request);
    const { roomType } = await seating.review(join, visitor);
    const rating = (await game.rooms[name].$definition.matchmaking?.rating?.(player, context)) ?? 0;
    if (!Number.isFinite(rating))
      throw new TypeError(`matchmaking.rating must give a finite number, but gave ${rating}`);
    if (this.#applying.get(visitor) !== request) return;
    if (this.#refusal) throw this.#refusal;
    if (this.#waiters.has(player.id)) throw ALREADY_QUEUED;
    this.#waiters.set(player.id, { visitor, join, ticket, roomType, party, rating, sinceMs: scheduler.nowMs() });
    this.#schedulePass();
  }

  remove(visitor: Visitor): void {
    this.#applying.delete(visitor);
    if (this.#waiters.get(visitor.player.id)?.visitor === visitor) this.#waiters.delete(visitor.player.id);
  }

  close(refusal: Refusal): void {
    this.#refusal = refusal;
    this.#fail([...this.#waiters.values()], refusal);
  }

  #schedulePass(): void {
    if (this.#isPassDue || this.#waiters.size === 0) return;
    this.#isPassDue = true;
    this.#setup.scheduler.after(PASS_MS, () => {
      this.#isPassDue = false;
      for (const [roomType, waiters] of Map.groupBy(this.#waiters.values(), ({ roomType }) => roomType)) {
        const rules = this.#setup.config.rooms[roomType].matchRules as MatchRules;
        for (const teams of findMatches(this.#readyParties(waiters, rules), rules))
          void this.#setup.hold(this.#start(teams));
      }
      this.#schedulePass();
    });
  }

  /** A party is ready once every member of its group has asked, so nobody is put in a match unasked. */
  #readyParties(waiters: readonly Waiter[], { teamSizes }: MatchRules): Party[] {
    const { groups, scheduler } = this.#setup;
    const parties: Party[] = [];
    const strays = waiters.filter(({ visitor, party }) => party && !groups.has(visitor, party));
    if (strays.length > 0) this.#fail(strays, new Refusal("not-a-member", "the player has left its party"));
    for (const party of Map.groupBy(
      waiters.filter((waiter) => !strays.includes(waiter)),
      (waiter) => waiter.party || waiter,
    ).values()) {
      const size = party.length;
      const queued = new Set(party.map(({ visitor }) => visitor.player.id));
      const members = party[0].party ? groups.membersOf(party[0].party) : [];
      if (Math.max(size, members.length) > Math.max(...teamSizes)) {
        this.#fail(party, new Refusal("party-too-large", `a team has at most ${Math.max(...teamSizes)} players`));
      } else if (members.every(({ id }) => queued.has(id))) {
        const rating = party.reduce((sum, waiter) => sum + waiter.rating, 0) / size;
        parties.push({
          waiters: party,
          size,
          rating,
          waitedSeconds: (scheduler.nowMs() - party[size - 1].sinceMs) / 1000,
        });
      }
    }
    return parties;
  }

  /** Nobody is told until all have seats. */
  async #start(teams: readonly Party[][]): Promise<void> {
    const players = teams.flatMap((parties, team) =>
      parties.flatMap(({ waiters }) => waiters.map((waiter) => ({ ...waiter, team }))),
    );
    const { seating } = this.#setup;
    const entries = players.map(({ visitor }) => this.#applying.get(visitor));
    for (const { visitor } of players) this.#waiters.delete(visitor.player.id);
    // `admit` runs again, since what it read at the start of a long wait may have changed.
    const reviews = await Promise.allSettled(players.map(({ join, visitor }) => seating.review(join, visitor)));
    const isWaiting = (index: number): boolean => this.#applying.get(players[index].visitor) === entries[index];
    const applications = reviews.flatMap((review, index) =>
      review.status === "fulfilled" && isWaiting(index) ? [review.value] : [],
    );
    if (applications.length === players.length) return this.#seat(players, applications);

    for (const [index, review] of reviews.entries()) {
      if (!isWaiting(index)) continue;
      const waiter = players[index];
      if (review.status === "rejected") this.#fail([waiter], review.reason);
      else if (this.#refusal || this.#waiters.has(waiter.visitor.player.id))
        this.#fail([waiter], this.#refusal ?? ALREADY_QUEUED);
      else this.#waiters.set(waiter.visitor.player.id, waiter);
    }
    this.#schedulePass();
  }

  async #seat(players: readonly (Waiter & { team: number })[], applications: readonly Application[]): Promise<void> {
    try {
      const seats: NonNullable<SeatInit>[] = [];
      for (const [index, { team }] of players.entries()) {
        const roomId: string | undefined = seats[0]?.roomId;
        seats.push(
          await this.#setup.seating.seat({ ...applications[index], team, roomId, create: !roomId, isPrivate: true }),
        );
      }
      for (const [index, value] of seats.entries()) this.#finish(players[index], { case: "seat", value });
    } catch (error) {
      this.#fail(players, error);
    }
  }

  #fail(waiters: readonly Waiter[], error: unknown): void {
    const failure = failureOf(error, this.#setup.report);
    for (const waiter of waiters) this.#finish(waiter, failure);
  }

  #finish({ visitor, ticket }: Waiter, outcome: Extract<Answer, { case: "match" }>["value"]["outcome"]): void {
    if (this.#applying.get(visitor)?.ticket === ticket) this.remove(visitor);
    visitor.send(encodeAnswer({ case: "match", value: { ticket, outcome } }));
  }
}
