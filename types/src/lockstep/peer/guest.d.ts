import type { Messages } from "../../runtime/schema.js";
import type { Simulation } from "../definition.js";
import type { Match } from "../match.js";
/** Joins a host's match, on Bun or Deno. It resolves once this peer has the state, and rejects with a TickwireError. */
export declare function joinPeer<Types extends Messages, Input, Data>(simulation: Simulation<Types, Input, Data>, invitation: string): Promise<Match<Types, Input, Data>>;
export {};
