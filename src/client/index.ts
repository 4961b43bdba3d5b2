// `tickwire/client`
import { clientPlatform } from "#client-platform";
import type { Messages } from "../runtime/schema.ts";
import { type ConnectOptions, Lobby } from "./lobby.ts";

export type { Transport } from "../platform/client-platform.ts";
export type { Messages } from "../runtime/schema.ts";
export type { JoinOptions } from "./entrance.ts";
export { type ErrorCode, TickwireError } from "./errors.ts";
export type { Group, Member } from "./group.ts";
export type { Unsubscribe } from "./handlers.ts";
export type { LinkQuality } from "./link-model.ts";
export type { ConnectOptions, Lobby, MatchOptions, RoomListing } from "./lobby.ts";
export type { EventInfo } from "./messenger.ts";
export type { MotionContext } from "./prediction-options.ts";
export type { ClientRoom, LinkStats } from "./room.ts";
export type { RemovalReason } from "./scene.ts";
export type { Closure } from "./session.ts";
export type { Switches } from "./switches.ts";

/** Signs in at a server's HTTP address, such as "http://127.0.0.1:8080". Rejects with a TickwireError. */
export const connect = <Types extends Messages>(
  url: string | URL,
  options: ConnectOptions<Types>,
): Promise<Lobby<Types>> => Lobby.$connect(url, options, clientPlatform);
