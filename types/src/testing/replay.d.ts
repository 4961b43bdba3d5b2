import type { Game } from "../game/definition.js";
import type { Room } from "../game/room.js";
export interface ReplayOptions {
    /** Runs after each tick, the one that differs too. Changing the room would change the match. */
    onTick?(room: Room, tick: number): void;
    /** Gets what the server logged, or would have: a hook's error in a room with no `onError`. */
    onError?(error: unknown, where: string): void;
}
export interface ReplayResult {
    readonly roomType: string;
    readonly roomId: string;
    /** The `version` of the game that made the recording. */
    readonly gameVersion: string | undefined;
    /** How many had the recorded checksum. */
    readonly ticks: number;
    readonly seconds: number;
    /** The replay stops at this tick. */
    readonly firstBadTick: number | undefined;
    /** The file ends before the room did, as after a crash. */
    readonly isCutShort: boolean;
}
/** Plays a file from `--record` again. Rejects if it is damaged, or from another schema. */
export declare function replay(game: Game, path: string, { onTick, onError }?: ReplayOptions): Promise<ReplayResult>;
export {};
