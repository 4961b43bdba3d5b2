import type { Messages } from "tickwire/client";
import { type Controls, joinMatch, type Match, type Simulation } from "tickwire/lockstep";
import type { Bot } from "tickwire/testing";

/** A bot that joins the room's match, and then asks `decide` for each input. */
export const relayBot =
  <Types extends Messages, Input>(
    simulation: Simulation<Types, Input, undefined>,
    decide: (random: () => number) => Controls<Types> | undefined,
  ): Bot =>
  (room, random) => {
    let match: Match<Types, Input> | undefined;
    // A join that fails leaves the room, and that is counted as a drop.
    joinMatch(simulation, room).then(
      (joined) => (match = joined),
      () => {},
    );
    return () => match?.update(() => decide(random));
  };
