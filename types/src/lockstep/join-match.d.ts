import type { ClientRoom } from "../client/room.js";
import type { Simulation } from "./definition.js";
import type { Match } from "./match.js";
/**
 * Plays or watches in a relay room that the lobby has given, in any of its ways. It resolves once this peer has the
 * match's state, and rejects with a TickwireError. Leaving the match leaves the room.
 */
export declare function joinMatch<Input, Data>(simulation: Simulation<Input, Data>, room: ClientRoom): Promise<Match<Input, Data>>;
export {};
