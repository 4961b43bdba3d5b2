// A player's journey through a server. A lobby session holds the first three stages, and a room's client the rest.

const NEXT = {
  connected: ["authenticated", "left"],
  authenticated: ["in-lobby", "left"],
  "in-lobby": ["seated", "left"],
  /** A seat is reserved, and the client has its token. */
  seated: ["associated", "left"],
  /** The handshake is done, and the client joins on the next tick. */
  associated: ["in-game", "left"],
  "in-game": ["dropped", "left"],
  /** The seat waits for a resume. */
  dropped: ["in-game", "left"],
  left: [],
} as const;

export type Stage = keyof typeof NEXT;

export function advance(from: Stage, to: Stage): Stage {
  if (!(NEXT[from] as readonly Stage[]).includes(to)) throw new Error(`a player cannot go from ${from} to ${to}`);
  return to;
}
