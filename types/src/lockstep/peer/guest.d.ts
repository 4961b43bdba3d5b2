import type { Simulation } from "../definition.js";
import type { Match } from "../match.js";
/** Joins a host's match, on Bun or Deno. It resolves once this peer has the state, and rejects with a TickwireError. */
export declare function joinPeerMatch<Input, Data>(simulation: Simulation<Input, Data>, invitation: string): Promise<Match<Input, Data>>;
export {};
