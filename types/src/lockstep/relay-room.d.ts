import type { Matchmaking, RoomType } from "../game/definition.js";
import type { Room } from "../game/room.js";
import type { Application, ServiceContext } from "../game/services.js";
import type { Desync } from "./control.js";
import { type MatchPolicy } from "./coordinator/policy.js";
import type { Simulation } from "./definition.js";
export interface RelayRoomDefinition<Input = unknown, Data = unknown> extends MatchPolicy {
    readonly simulation: Simulation<Input, Data>;
    /** These four are as in `defineRoom`. */
    readonly maxSpectators?: number;
    readonly maxRooms?: number;
    readonly matchmaking?: Matchmaking;
    admit?(application: Application<undefined>, context: ServiceContext): unknown;
    /** For a log. The field is the word of the peer that went wrong. */
    onDesync?(room: Room, desync: Desync): void;
}
export interface RelayRoomType<Input = unknown, Data = unknown> extends RoomType {
    /** For the test kit, which takes its types from it. */
    readonly $simulation: Simulation<Input, Data>;
}
/** A room type for `defineGame` that puts its players' inputs in order. It never runs the simulation. */
export declare function defineRelayRoom<Input, Data>(definition: RelayRoomDefinition<Input, Data>): RelayRoomType<Input, Data>;
export {};
