// A small simulation that uses every kind of state, for the tests. It runs on Bun, Deno and in browsers.
import { defineSimulation, fixed } from "tickwire/lockstep";
import { Egg, Laid, Queen, Seen, Steer, schema } from "../../gen/swarm/schema.ts";

export const queenOf = (world, seat) => world.all(Queen).find((queen) => queen.seat === seat);

function play(world, { seat, input, isAway }) {
  const queen = queenOf(world, seat);
  if (isAway !== (queen.title === "away")) world.emit(Seen, { seat, what: isAway ? "away" : "back" });
  queen.title = isAway ? "away" : `queen ${seat} ♛`;
  queen.x += input.dx * 3 * world.dt;
  queen.y += input.dy * 3 * world.dt;
  world.data.serials[seat] += input.serial;
  if (!input.lay || !world.canSpawn(Egg)) return;
  queen.newest = world.spawn(Egg, { mother: queen, ticksLeft: 5 + world.random() * 50 });
  if (queen.trail.length === queen.trail.capacity) queen.trail.removeAt(0);
  queen.trail.push(world.tick % 1000);
  world.emit(Laid, { seat, egg: queen.newest });
}

/** `afterStep` is where a test plants a mistake. */
export const defineSwarm = ({ afterStep, ...settings } = {}) =>
  defineSimulation({
    schema,
    input: Steer,
    maxPlayers: 4,
    maxEntities: { Queen: 16, Egg: 40 },
    state: {
      create: () => ({ serials: new Int32Array(16) }),
      save: ({ serials }) => new Uint8Array(serials.buffer),
      load(bytes) {
        if (bytes.length !== 64) throw new Error("those are not serials");
        return { serials: new Int32Array(bytes.buffer) };
      },
    },
    onJoin(world, { seat }) {
      world.spawn(Queen, { seat, x: world.random() * 50 });
      world.emit(Seen, { seat, what: "join" });
    },
    onLeave(world, { seat }) {
      world.despawn(queenOf(world, seat));
      world.emit(Seen, { seat, what: "leave" });
    },
    step(world) {
      for (const player of world.players) play(world, player);
      for (const egg of world.all(Egg)) {
        egg.heat += fixed.sin(fixed.from(egg.mother?.x ?? world.tick / 100));
        if (--egg.ticksLeft === 0) world.despawn(egg);
      }
      afterStep?.(world);
    },
    ...settings,
  });

/** Controls that change several times a second, the same on every runtime. */
export function restless(seed) {
  let state = seed * 7919 + 1;
  let held = {};
  const random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  return () => {
    if (random() < 0.1) held = { dx: random() * 2 - 1, dy: random() * 2 - 1, serial: random() * 1000 };
    return { ...held, lay: random() < 0.05 };
  };
}
