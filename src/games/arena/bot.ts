import type { Bot } from "tickwire/testing";
import { Life, Player, type schema, Taunt } from "../../../gen/arena/schema.ts";

const RANGE_METRES = 30;

/** Wanders, and shoots at whoever is in range. */
export const arenaBot: Bot<typeof schema.messages> = (room, random) => {
  let heading = random() * 2 * Math.PI;
  return () => {
    const me = room.avatarAs(Player);
    if (!me) return;
    heading =
      Math.max(Math.abs(me.x), Math.abs(me.z)) > 100 ? Math.atan2(-me.z, -me.x) : heading + (random() - 0.5) * 0.3;
    const target = room
      .all(Player)
      .find(
        (other) =>
          other !== me &&
          other.life === Life.ALIVE &&
          (other.x - me.x) ** 2 + (other.z - me.z) ** 2 < RANGE_METRES ** 2,
      );
    const aim = target ? Math.atan2(target.z - me.z, target.x - me.x) : heading;
    room.update({ dx: Math.cos(heading), dz: Math.sin(heading), aim, fire: target !== undefined });
    if (random() < 0.001) room.send(Taunt, { emote: random() * 15 });
  };
};
