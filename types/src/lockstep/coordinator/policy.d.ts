/** What the coordinator alone decides, so peers need not agree on it. */
export interface MatchPolicy {
    /** The match starts when this many players are ready. The default is 1, or `maxPlayers` without `lateJoin`. */
    readonly minPlayers?: number;
    /** Whether players may join after the start. The default is true. */
    readonly lateJoin?: boolean;
    /** The bounds of the delay, which adapts to the slowest link. The defaults are 0 and half a second. */
    readonly inputDelay?: {
        readonly minTicks?: number;
        readonly maxTicks?: number;
    };
    /** How long everyone waits for a player who stalls, before going on with that player away. The default is 2,000. */
    readonly waitMs?: number;
    /** How long a player keeps the seat without taking part, the wait included. The default is `waitMs` plus 18,000. */
    readonly dropAfterMs?: number;
}
export {};
