import type { LinkQuality } from "../client/link-model.js";
import type { InputOf } from "../client/room.js";
import type { Desync } from "../lockstep/control.js";
import type { Simulation } from "../lockstep/definition.js";
import type { Match } from "../lockstep/match.js";
import type { RelayRoomType } from "../lockstep/relay-room.js";
import type { Messages } from "../runtime/schema.js";
import { type TestGame, type TestOptions } from "./test-game.js";
export interface TestMatchOptions extends Pick<TestOptions, "seed" | "link" | "onError"> {
    /** Gets what each peer hears of a desync. Without this, a desync fails the test. */
    readonly onDesync?: (desync: Desync) => void;
}
export interface TestPeerOptions<Types extends Messages, Input, Data> {
    readonly name?: string;
    readonly credential?: string;
    readonly spectate?: boolean;
    readonly link?: LinkQuality;
    /** What this peer runs in place of the room's, such as a build with a change that should make no difference. */
    readonly simulation?: Simulation<Types, Input, Data>;
}
/** A real peer, which is updated 60 times a second. Awaiting its `leave` runs time for as long as that takes. */
export interface TestPeer<Types extends Messages = Messages, Input = unknown, Data = unknown> extends Match<Types, Input, Data> {
    /** Assign it to change the link from now on. */
    link: LinkQuality;
    /** What each update is given, until the next call. */
    hold(controls: InputOf<Types> | (() => InputOf<Types> | undefined) | undefined): void;
}
export interface TestMatch<Types extends Messages = Messages, Input = unknown, Data = unknown> extends Pick<TestGame, "nowMs" | "advance" | "until"> {
    /** Runs time until the peer has the match's state. All peers are in one room. */
    join(how?: TestPeerOptions<Types, Input, Data>): Promise<TestPeer<Types, Input, Data>>;
}
/** Starts a relay room with no peers. It holds no socket, thread or timer, so there is nothing to close. */
export declare function testMatch<Types extends Messages, Input, Data>(relay: RelayRoomType<Types, Input, Data>, options?: TestMatchOptions): Promise<TestMatch<Types, Input, Data>>;
/** A sync test with random inputs, joins and leaves. Throws a DesyncError with the first bad tick and field. */
export declare function checkSimulation<Types extends Messages, Input, Data>(simulation: Simulation<Types, Input, Data>, options?: {
    readonly ticks?: number;
    readonly seed?: number;
}): void;
export {};
