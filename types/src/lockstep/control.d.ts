export interface Desync {
    /** The first tick after which the states differed. */
    readonly tick: number;
    /** Of the player who differed from the rest. Undefined for a spectator, and in a sync test. */
    readonly seat: number | undefined;
    /** Such as "Unit.hp", or "data" for custom state. Undefined if the states could no longer be compared. */
    readonly field: string | undefined;
    /** All of that in a sentence, with the entity and both values. */
    readonly message: string;
}
export declare const END_REASONS: readonly ["left", "ended", "connection-lost", "kicked", "stalled", "desync", "state-lost", "update-required", "protocol-error", "error"];
export interface MatchEnd {
    readonly reason: (typeof END_REASONS)[number];
    readonly message: string;
}
export {};
