// The server's side of the arena's netcode. page/main.ts is the client's.
import { defineRoom } from "tickwire";
import { HealthPack, Move, Player, schema } from "../../../gen/arena/schema.ts";
import { collectHealth, discharge, enlist, flyRockets, hurt, RIFLE_DAMAGE } from "./combat.ts";
import { HouseBots } from "./house-bots.ts";
import { HEALTH_SPOTS } from "./map.ts";
import { runRounds } from "./rounds.ts";
import { hasJustFired, move, trace } from "./rules.ts";
import { hideBehindWalls } from "./sight.ts";

const MAX_PLAYERS = 12;

export const arena = defineRoom({
  schema,
  input: Move,
  avatar: Player,
  maxPlayers: MAX_PLAYERS,
  maxEntities: { Player: MAX_PLAYERS, Score: MAX_PLAYERS, Rocket: 64, HealthPack: HEALTH_SPOTS.length, Round: 1 },
  viewRadius: 45,
  data: () => new HouseBots(),

  // Runs for each input. The client runs the same function at once, without waiting for the server.
  step: move,

  onCreate(room) {
    runRounds(room);
    for (const spot of HEALTH_SPOTS) room.spawn(HealthPack, spot);
  },
  onJoin(room, client) {
    room.data.makeUpNumbers(room, room.clients.length);
    client.avatar = enlist(room, client.name);
    client.team = client.avatar.team;
  },
  onLeave(room, { avatar }) {
    if (avatar) discharge(room, avatar);
    room.data.makeUpNumbers(room, room.clients.length);
  },

  // The shooter aimed at where the others were a moment ago, so the shot is judged in that moment.
  onInput(room, client) {
    const shooter = client.avatar;
    if (!shooter || !hasJustFired(shooter)) return;
    const { victim } = room.rewind(client, () => trace(shooter, room.all(Player)), { types: [Player] });
    if (victim) hurt(room, victim, RIFLE_DAMAGE, shooter);
  },

  onTick(room) {
    room.data.play(room);
    flyRockets(room);
    collectHealth(room);
    for (const client of room.clients) hideBehindWalls(room, client);
  },
});
