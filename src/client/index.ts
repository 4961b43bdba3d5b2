// `tickwire/client`
import { bunClientPlatform } from "../platform/bun-client.ts";
import type { Messages } from "../runtime/schema.ts";
import { type ConnectOptions, Lobby } from "./lobby.ts";

export { type ErrorCode, TickwireError } from "./errors.ts";
export type { Unsubscribe } from "./handlers.ts";
export type { ConnectOptions, JoinOptions, Lobby, RoomListing } from "./lobby.ts";
export type { EventInfo } from "./messenger.ts";
export type { ClientRoom, LinkStats } from "./room.ts";
export type { Closure } from "./session.ts";
export type { RemovalReason } from "./snapshot-decoder.ts";

/** Signs in at a server's HTTP address, such as "http://127.0.0.1:8080". Rejects with a TickwireError. */
export const connect = <Types extends Messages>(
  url: string | URL,
  options: ConnectOptions<Types>,
): Promise<Lobby<Types>> => Lobby.$connect(url, options, bunClientPlatform);
