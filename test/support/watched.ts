import { connect } from "tickwire/client";
import { onTestFinished } from "vitest";
import { schema } from "../../gen/fixture/schema.ts";

export const WATCHED = "test/server/watched-game.ts";
export const ADMIN_TOKEN = "correct-horse-battery-staple-0123456789";

/** A real client in the room of a game on the fixture schema. */
export async function enter(url, name, how = {}) {
  const lobby = await connect(url, { schema, name });
  const room = await lobby.join("room", how).finally(() => lobby.close());
  onTestFinished(() => room.leave());
  return room;
}
