import type { Messages } from "../runtime/schema.js";
import { type ConnectOptions, Lobby } from "./lobby.js";
export type { Transport } from "../platform/client-platform.js";
export type { Messages } from "../runtime/schema.js";
export type { JoinOptions } from "./entrance.js";
export { type ErrorCode, TickwireError } from "./errors.js";
export type { Group, Member } from "./group.js";
export type { Unsubscribe } from "./handlers.js";
export type { LinkQuality } from "./link-model.js";
export type { ConnectOptions, Lobby, MatchOptions, RoomListing } from "./lobby.js";
export type { EventInfo } from "./messenger.js";
export type { MotionContext } from "./prediction-options.js";
export type { ClientRoom, LinkStats } from "./room.js";
export type { RemovalReason } from "./scene.js";
export type { Closure } from "./session.js";
export type { Switches } from "./switches.js";
/** Signs in at a server's HTTP address, such as "http://127.0.0.1:8080". Rejects with a TickwireError. */
export declare const connect: <Types extends Messages>(url: string | URL, options: ConnectOptions<Types>) => Promise<Lobby<Types>>;
export {};
