// The workload in Colyseus, at its best: one quantised field for each value, assigned only when it changes,
// and an exact grid for the views. Where all see all there are no views, so one encoding serves everyone.
import { Encoder, StateView, schema, t } from "@colyseus/schema";
import { allSeeAll } from "../job.ts";
import type { Held } from "../verify.ts";
import type { Shape, Workload } from "../workload.ts";
import { gridInterest } from "./grid.ts";

type Fields = { -readonly [Name in keyof Held]: number };

const METRE = 65_535 / 2000;
const RADIAN = 256 / (2 * Math.PI);
const position = (metres: number): number => ((metres + 1000) * METRE + 0.5) | 0;
const angle = (radians: number): number => (radians * RADIAN + 0.5) & 255;

function write(workload: Workload, i: number, entity: Fields): void {
  const x = position(workload.x[i]);
  const y = position(workload.y[i]);
  const z = position(workload.z[i]);
  const yaw = angle(workload.yaw[i]);
  if (entity.x !== x) entity.x = x;
  if (entity.y !== y) entity.y = y;
  if (entity.z !== z) entity.z = z;
  if (entity.yaw !== yaw) entity.yaw = yaw;
  if (entity.health !== workload.health[i]) entity.health = workload.health[i];
  if (entity.flags !== workload.flags[i]) entity.flags = workload.flags[i];
}

export const read = ({ x, y, z, yaw, health, flags }: Fields): Held => ({
  x: x / METRE - 1000,
  y: y / METRE - 1000,
  z: z / METRE - 1000,
  yaw: yaw / RADIAN,
  health,
  flags,
});

export interface World {
  readonly state: { readonly entities: Map<string, Fields> };
  readonly views: readonly StateView[];
  /** Copies the workload in, and brings the views up to date. */
  update(): void;
}

export function defineWorld(shape: Shape): { State: new () => World["state"]; create(workload: Workload): World } {
  const hasViews = !allSeeAll(shape);
  const Entity = schema(
    { x: t.uint16(), y: t.uint16(), z: t.uint16(), yaw: t.uint8(), health: t.uint8(), flags: t.uint8() },
    "Entity",
  );
  const State = schema({ entities: hasViews ? t.map(Entity).view() : t.map(Entity) }, "State");
  // All the views of one patch share this buffer, so it is made large enough never to overflow.
  Encoder.BUFFER_SIZE = Math.max(16, shape.players * 4) * 1024;

  function create(workload: Workload): World {
    const state = new State();
    const entities = Array.from({ length: shape.entities }, (_, i) => {
      const entity = new Entity();
      write(workload, i, entity);
      state.entities.set(i.toString(36), entity);
      return entity;
    });
    const views = Array.from({ length: hasViews ? shape.players : 0 }, () => new StateView());
    const interest = hasViews
      ? gridInterest(
          workload,
          (client, i) => views[client].add(entities[i]),
          (client, i) => views[client].remove(entities[i]),
        )
      : undefined;
    return {
      state,
      views,
      update() {
        for (let i = 0; i < shape.movers; i++) write(workload, i, entities[i]);
        interest?.();
      },
    };
  }
  return { State, create };
}
