// A game for the tests of a cluster.
import { defineGame, defineRequest, defineRoom, Refusal } from "tickwire";
import { Halve, Note, Stick, schema, Unit } from "../../gen/fixture/schema.ts";

const SAVE_MS = 600;
const countPlayers = (room) => room.clients.length;
/** All nodes of a test share this folder, as they would a database. */
const savedFile = (playerId) => Bun.file(`${process.env.SHARED_FOLDER}/${playerId}`);
const saveSlowly = (playerId) => Bun.sleep(SAVE_MS).then(() => void savedFile(playerId).write("7"));

const common = {
  schema,
  maxEntities: { Unit: 16, Chest: 0, Mural: 0 },
  emptyTimeoutMs: 0,
  commands: { countPlayers },
  onJoin(room, client, { admission }) {
    client.avatar = room.spawn(Unit, { hp: admission ?? 0 });
  },
  onEvent: { Note: (_room, client, note) => client.send(Note, note) },
};
const ticking = { ...common, input: Stick, tickRate: 10, sendRate: 10 };

export default defineGame({
  rooms: {
    table: defineRoom({ ...ticking, maxPlayers: 4, maxSpectators: 2 }),
    hall: defineRoom({ ...ticking, maxPlayers: 10 }),
    solo: defineRoom({ ...common, turnBased: true, maxPlayers: 1 }),
    ranked: defineRoom({ ...ticking, maxPlayers: 4, matchmaking: { teamSizes: [2, 2] } }),
    duel: defineRoom({ ...ticking, maxPlayers: 2, maxRooms: 1, matchmaking: { teamSizes: [1, 1] } }),
    vault: defineRoom({
      ...ticking,
      async admit({ player }) {
        if (player.name === "Banned") throw new Refusal("banned-here", "not you");
        return Number(
          await savedFile(player.id)
            .text()
            .catch(() => 0),
        );
      },
      onLeave: (room, client) => room.call(saveSlowly, client.playerId),
    }),
  },
  services: {
    calls: { saveSlowly },
    requests: [defineRequest(Halve, ({ number }) => ({ number: number / 2 }))],
    routes: {
      "GET /rooms/:id": async (_request, { params, tell }) =>
        Response.json(await tell(params.id, countPlayers, undefined)),
      "GET /heap": () => {
        Bun.gc(true);
        return Response.json(process.memoryUsage().heapUsed);
      },
    },
  },
});
