// `tickwire/lockstep`: games whose peers exchange inputs and no state.
export type { Desync, MatchEnd } from "./control.ts";
export type { Player, Simulation, World, WorldView } from "./definition.ts";
export { fixed } from "./fixed.ts";
export { joinMatch } from "./join-match.ts";
export type { Controls, Match, MatchStats, MatchStatus } from "./match.ts";
export { joinPeer } from "./peer/guest.ts";
export { type HostedMatch, hostMatch } from "./peer/host.ts";
export { defineRelayRoom, type RelayRoomType } from "./relay-room.ts";
export { defineSimulation } from "./simulation.ts";
export { DesyncError, type SyncTest, startSyncTest } from "./sync-test.ts";
