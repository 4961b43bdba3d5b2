import type { ClientRoom } from "../client/room.js";
import type { Messages } from "../runtime/schema.js";
/** Called once for each bot that has joined. What it gives is called on every tick, to play. */
export type Bot<Types extends Messages = Messages> = (room: ClientRoom<Types>, random: () => number) => () => void;
export {};
