// Runs a step function as a server would, and then each step again as a client that replays it would.
import type { RoomDefinition, StepContext } from "../game/definition.ts";
import type { Room } from "../game/room.ts";
import { snapToWire } from "../runtime/blend.ts";
import type { Entity } from "../runtime/entity.ts";
import { randomInput } from "./random-input.ts";

/** Controls are held for a while, so that the avatar gets somewhere. */
const MEAN_HOLD_TICKS = 15;

export function checkStep(
  definition: RoomDefinition,
  room: Room,
  avatar: Entity | undefined,
  ticks: number,
  random: () => number,
): void {
  const { step, input: inputType } = definition;
  if (!step || !inputType || !avatar)
    throw new TypeError(`checkStep needs a step function, and an avatar from onJoin, in the ${room.type} room`);
  const type = avatar.$type;
  const copyOf = (source: Entity, cellCount: number): Entity => {
    const cells = new Float64Array(1 + type.cellCount);
    type.store(cells, 1, undefined);
    cells.set(source.$cells.subarray(source.$at, source.$at + cellCount), 1);
    return type.createHandle(source.$host, source.$id, cells, 1);
  };
  const asSent = (source: Entity): Entity => copyOf(source, type.wordCount);
  const run = (entity: Entity, input: Readonly<unknown>, tick: number, replaying: boolean): Entity => {
    const context: StepContext = { dt: room.dt, world: room.world, tick, replaying, spawn: () => {} };
    snapToWire(entity);
    step(entity, input, context);
    snapToWire(entity);
    return asSent(entity);
  };

  const onServer = copyOf(avatar, type.cellCount);
  let input = randomInput(inputType, random);
  const steps = Array.from({ length: ticks }, (_, tick) => {
    if (random() < 1 / MEAN_HOLD_TICKS) input = randomInput(inputType, random);
    return { before: asSent(onServer), input, after: run(onServer, input, tick, false) };
  });
  // Backwards, so that state kept anywhere else is not as the step left it.
  for (const [tick, { before, input, after }] of [...steps.entries()].reverse()) {
    const [wanted, replayed] = [after, run(asSent(before), input, tick, true)].map(
      (entity) => entity.toJSON() as Record<string, unknown>,
    );
    const field = Object.keys(wanted).find((name) => JSON.stringify(wanted[name]) !== JSON.stringify(replayed[name]));
    if (field === undefined) continue;
    throw new Error(
      `step is not deterministic: ${type.name}.${field} became ${JSON.stringify(wanted[field])}, and ${JSON.stringify(replayed[field])} when the same input was replayed. ` +
        "Look for randomness, clocks, server-only fields, variables outside the avatar, and writes that depend on context.replaying",
    );
  }
}
