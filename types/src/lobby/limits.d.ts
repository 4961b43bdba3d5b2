export interface LobbyLimits {
    readonly lobbyKeepAliveSeconds: number;
    readonly lobbyTimeoutSeconds: number;
    readonly lobbyMessageBytes: number;
    /** From one connection. Four seconds' worth may come at once. */
    readonly lobbyRequestsPerSecond: number;
    readonly signInSeconds: number;
}
export {};
