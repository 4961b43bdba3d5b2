import { type Desync } from "./control.js";
import type { Controls, Simulation, WorldView } from "./definition.js";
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
    /** By seat. By default no player has a team. */
    readonly teams?: readonly number[];
}
export interface SyncTest<Input = unknown, Data = unknown> {
    readonly world: WorldView<Input, Data>;
    /** Of the present state, as peers would compare it. */
    readonly checksum: number;
    /** Runs one tick with an input for each seat, or "away", or undefined for an empty one. Throws a DesyncError. */
    step(inputs: readonly (Controls<Input> | "away" | undefined)[]): void;
}
/** Finds, with no network, what would make peers disagree: state that is not saved, or a step that is not repeatable. */
export declare function startSyncTest<Input, Data>(simulation: Simulation<Input, Data>, options?: SyncTestOptions): SyncTest<Input, Data>;
export {};
