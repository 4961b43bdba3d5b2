import { Stick, Unit } from "../../gen/fixture/schema.ts";
import { start } from "./fixture.ts";
import { draw, HARD_LINK, run } from "./frames.ts";

const TARGET_RADIUS = 0.4;
/** A shot is aimed at a point on the x axis, which rides in `serial` as centimetres from -300 m. */
const aimAt = (x) => Math.round((x + 300) * 100);

/** One player strafes, turning at random. The other shoots at the centre of what is drawn. */
export async function duel({ seed = 1, seconds = 60, lagCompensation = true }) {
  const misses = [];
  const game = await start(
    {
      avatar: Unit,
      input: Stick,
      step: run,
      onJoin: (room, client) => void Object.assign(client, { avatar: room.spawn(Unit) }),
      onInput(room, client, { jump, serial }) {
        if (jump) misses.push(room.rewind(client, () => Math.abs(aimAt(room.all(Unit)[0].x) - serial) / 100));
      },
    },
    { seed, link: HARD_LINK },
  );
  const target = await game.join("room", { predict: run });
  const shooter = await game.join("room", { predict: run, switches: { lagCompensation } });
  const room = game.roomOf(target);
  const drawn = shooter.all(Unit).find(({ $id }) => $id === target.avatar.$id);
  let dx = 1;
  await draw(game, shooter, seconds, {
    controls(frame) {
      if (room.random() < 0.025) dx = -dx;
      target.update({ dx });
      return { jump: frame > 60 && frame % 5 === 0, serial: aimAt(drawn.x) };
    },
  });
  return {
    shots: misses.length,
    hitShare: misses.filter((metres) => metres <= TARGET_RADIUS).length / misses.length,
    misses,
  };
}
