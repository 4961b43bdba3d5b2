export type { ListenOptions } from "./host-platform.js";
export { type Host, type HostOptions, hostGame } from "./local-host.js";
export {};
