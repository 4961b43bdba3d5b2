// `tickwire/host`: a listen server, or single-player with no network at all.
export type { ListenOptions } from "./host-platform.ts";
export { type Host, type HostOptions, hostGame } from "./local-host.ts";
