export { type ServeOptions, serve } from "./from-source.js";
export type { Server } from "./server.js";
export {};
