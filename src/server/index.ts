// `tickwire/server`: starts a server from a program, as `tickwire serve` does from the command line.
export { type ServeOptions, serve } from "./from-source.ts";
export type { Server } from "./server.ts";
