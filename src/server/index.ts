// `tickwire/server`: starts a server from a program, as `tickwire serve` does from the command line.
export { type ServeOptions, type Server, serve } from "./server.ts";
