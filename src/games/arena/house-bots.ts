// Players with no client, who keep a small room lively and make way as people join.
import type { Room, StepContext } from "tickwire";
import { Player } from "../../../gen/arena/schema.ts";
import { type Brain, createBrain } from "./brain.ts";
import { discharge, enlist, hurt, RIFLE_DAMAGE } from "./combat.ts";
import { hasJustFired, move, trace } from "./rules.ts";

const NAMES = ["Anvil", "Bolt", "Cog", "Dynamo", "Ember", "Flint"];

export class HouseBots {
  readonly #brains = new Map<Player, Brain>();

  /** Call when a person has come or gone. */
  makeUpNumbers(room: Room, people: number): void {
    const wanted = Math.max(NAMES.length - people, 0);
    for (const player of [...this.#brains.keys()].slice(wanted)) {
      this.#brains.delete(player);
      discharge(room, player);
    }
    for (const name of NAMES.slice(this.#brains.size, wanted))
      this.#brains.set(enlist(room, `${name} (bot)`), createBrain(room.random));
  }

  play(room: Room): void {
    const spawn: StepContext["spawn"] = (type, init) => void room.spawn(type, init);
    for (const [player, brain] of this.#brains) {
      move(player, brain(player, room.all(Player)), { dt: room.dt, spawn });
      const victim = hasJustFired(player) ? trace(player, room.all(Player)).victim : undefined;
      if (victim) hurt(room, victim, RIFLE_DAMAGE, player);
    }
  }
}
