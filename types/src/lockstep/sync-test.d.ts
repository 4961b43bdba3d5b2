import type { InputOf } from "../client/room.js";
import type { Messages } from "../runtime/schema.js";
import { type Desync } from "./control.js";
import type { Simulation, WorldView } from "./definition.js";
export declare class DesyncError extends Error implements Desync {
    readonly name = "DesyncError";
    readonly tick: number;
    readonly seat: number | undefined;
    readonly field: string | undefined;
    constructor({ tick, seat, field, message }: Desync);
}
export interface SyncTestOptions {
    /** The default is 1. */
    readonly seed?: number;
    /** How far back each step goes. The default is 8. With 0 nothing is checked, and the simulation just runs. */
    readonly rewindTicks?: number;
}
export interface SyncTest<Types extends Messages = Messages, Input = unknown, Data = unknown> {
    readonly world: WorldView<Input, Data>;
    /** Of the present state, as peers would compare it. */
    readonly checksum: number;
    /** Runs one tick with an input for each seat, where undefined is an empty seat. Throws a DesyncError. */
    step(inputs: readonly (InputOf<Types> | undefined)[]): void;
}
/** Finds, with no network, what would make peers disagree: state that is not saved, or a step that is not repeatable. */
export declare function startSyncTest<Types extends Messages, Input, Data>(simulation: Simulation<Types, Input, Data>, options?: SyncTestOptions): SyncTest<Types, Input, Data>;
export {};
