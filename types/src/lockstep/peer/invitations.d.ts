export interface InviteOptions {
    readonly name?: string;
    /** 0 to 254. */
    readonly team?: number;
    readonly spectate?: boolean;
    /** A guest who comes with the same one as a member takes over that member's seat. It is how a player rejoins. */
    readonly playerId?: string;
    /** The default is 600. */
    readonly validSeconds?: number;
}
export {};
