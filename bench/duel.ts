// Two clients on a simulated bad link. One strafes, turning at random; the other shoots at the centre of what is drawn.
import { defineGame, defineRoom, type StepContext } from "tickwire";
import { testGame } from "tickwire/testing";
import { Stick, schema, Unit } from "../gen/fixture/schema.ts";
import { type Figures, median } from "./job.ts";

const LINK = { lagMs: 150, jitterMs: 30, lossPercent: 5 };
const TARGET_RADIUS_METRES = 0.4;
const METRES_PER_SECOND = 6;
const FRAMES_PER_SECOND = 60;

/** A shot is aimed at a point on the x axis, which rides in `serial` as centimetres from -300 m. */
const aimAt = (x: number): number => Math.round((x + 300) * 100);

function strafe(unit: Unit, { dx }: Readonly<Stick>, { dt }: StepContext): void {
  unit.x += dx * METRES_PER_SECOND * dt;
}

export async function duel(seed: number, seconds: number, lagCompensation: boolean): Promise<Figures> {
  const missesMetres: number[] = [];
  const range = defineRoom({
    schema,
    avatar: Unit,
    input: Stick,
    step: strafe,
    onJoin(room, client) {
      client.avatar = room.spawn(Unit);
    },
    onInput(room, client, { jump, serial }) {
      if (jump) missesMetres.push(room.rewind(client, () => Math.abs(aimAt(room.all(Unit)[0].x) - serial) / 100));
    },
  });
  const game = await testGame(defineGame({ rooms: { range } }), { seed, link: LINK });
  const target = await game.join("range", { predict: strafe });
  const shooter = await game.join("range", { predict: strafe, switches: { lagCompensation } });
  const { random } = game.roomOf(target);
  const drawn = shooter.all(Unit).find((unit) => unit !== shooter.avatar) as Unit;
  const frames = seconds * FRAMES_PER_SECOND;
  for (let frame = 0, dx = 1; frame < frames; frame++) {
    await game.advance(1000 / FRAMES_PER_SECOND);
    if (random() < 0.025) dx = -dx;
    target.update({ dx });
    shooter.update({ jump: frame > FRAMES_PER_SECOND && frame % 5 === 0, serial: aimAt(drawn.x) });
  }
  return {
    shots: missesMetres.length,
    hitPercent: (100 * missesMetres.filter((metres) => metres <= TARGET_RADIUS_METRES).length) / missesMetres.length,
    medianMissCentimetres: 100 * median(missesMetres),
    correctedTicksPercent: (100 * target.stats.corrections) / frames,
    extrapolatedFramesPercent: (100 * shooter.stats.extrapolatedFrames) / frames,
  };
}

export const compareDuels = async (): Promise<Record<string, Figures>> => ({
  "with lag compensation": await duel(1, 600, true),
  without: await duel(1, 600, false),
});
