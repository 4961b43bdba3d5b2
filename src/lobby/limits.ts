export interface LobbyLimits {
  readonly lobbyKeepAliveSeconds: number;
  readonly lobbyTimeoutSeconds: number;
  readonly lobbyMessageBytes: number;
  /** From one connection. Four seconds' worth may come at once. */
  readonly lobbyRequestsPerSecond: number;
  readonly signInSeconds: number;
}

export const DEFAULT_LOBBY_LIMITS: LobbyLimits = {
  lobbyKeepAliveSeconds: 15,
  lobbyTimeoutSeconds: 30,
  lobbyMessageBytes: 32_768,
  lobbyRequestsPerSecond: 5,
  signInSeconds: 10,
};
