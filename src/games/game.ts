// The examples that `bun run server` serves.
import { defineGame } from "tickwire";
import { arena } from "./arena/room.ts";
import { arenaRoutes } from "./arena/routes.ts";
import { cards } from "./cards/room.ts";

export default defineGame({ rooms: { arena, cards }, services: { routes: arenaRoutes } });
