// The examples that `bun run server` serves.
import { defineGame } from "tickwire";
import { leaderboard, saveRound, saveTally } from "./arena/records.ts";
import { arena } from "./arena/room.ts";
import { cards } from "./cards/room.ts";

export default defineGame({
  rooms: { arena, cards },
  services: { calls: { saveRound, saveTally }, requests: [leaderboard] },
  pages: {
    "/": "./arena/page/index.html",
    "/menu": "./menu/page/index.html",
    "/cards": "./cards/page/index.html",
  },
});
