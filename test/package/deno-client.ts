// Plays the arena for a moment, and prints what it saw.
import { connect } from "tickwire/client";
import { Player, schema } from "../../gen/arena/schema.ts";

const lobby = await connect(Deno.args[0], { schema, name: "Deno" });
const room = await lobby.join("arena");
while (room.stats.snapshots < 30) {
  room.update({ dx: 1 });
  await new Promise((resolve) => setTimeout(resolve, 16));
}
const seen = {
  transport: room.stats.transport,
  name: room.avatarAs(Player)?.score?.name,
  isInSync: await room.checkState(),
};
await room.leave();
lobby.close();
console.log(JSON.stringify(seen));
