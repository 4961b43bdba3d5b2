// A game for the tests of the admin port and the log. An Upload is thrown as an error, and a Note asks for a flood of them.
import { defineGame, defineRoom } from "tickwire";
import { schema, Unit } from "../../gen/fixture/schema.ts";

const fail = async () => {
  throw new Error("the service is down");
};

const room = defineRoom({
  schema,
  viewRadius: 50,
  onCreate(room) {
    room.metadata = { map: "<img src=x><b>dunes</b>" };
    for (const x of [10, 200, 300]) room.spawn(Unit, { x, z: x / 2 });
  },
  onJoin(room, client) {
    client.avatar = room.spawn(Unit);
  },
  onTick(room) {
    // Long enough to show in the chart.
    Bun.sleepSync(1);
    for (const { avatar } of room.clients) avatar.x = 5 * Math.sin(room.tick / 20);
  },
  onDrain() {},
  onEvent: {
    Upload(_room, _client, { data }) {
      throw new Error(new TextDecoder().decode(data));
    },
    Note(room, _client, { serial }) {
      for (let timer = 0; timer < serial; timer++)
        room.after(0, () => {
          throw new Error(`flood ${timer}`);
        });
    },
  },
  onRequest: {
    Halve(room, _client, _request, later) {
      const reply = later();
      room.call(fail, undefined, () => reply.send({}));
      return reply;
    },
  },
});

export default defineGame({ rooms: { room }, services: { calls: { fail } } });
