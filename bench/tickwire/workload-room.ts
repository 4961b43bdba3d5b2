// The standard workload as a game would write it, through the public API.
import { Body, Controls, schema } from "../../gen/bench/schema.ts";
import type { RoomDefinition } from "../../src/game/definition.ts";
import { type Shape, Workload } from "../workload.ts";

export interface WorkloadData {
  readonly workload: Workload;
  readonly bodies: Body[];
}

type Definition = RoomDefinition<
  typeof schema.messages,
  Controls,
  Body,
  undefined,
  undefined,
  WorkloadData,
  { buttons: number },
  undefined
>;

function write(workload: Workload, bodies: Body[], count: number): void {
  for (let i = 0; i < count; i++) {
    const body = bodies[i];
    body.x = workload.x[i];
    body.y = workload.y[i];
    body.z = workload.z[i];
    body.yaw = workload.yaw[i];
    body.health = workload.health[i];
    body.flags = workload.flags[i];
  }
}

/** Each room has a seed of its own, from 1. Tick n shows the workload after n + 1 steps. */
export function workloadRoom(shape: Shape): Definition {
  let rooms = 0;
  return {
    schema,
    input: Controls,
    avatar: Body,
    tickRate: shape.rate,
    maxPlayers: shape.players,
    maxEntities: shape.entities,
    viewRadius: shape.viewRadius,
    data: () => ({ workload: new Workload(shape, ++rooms), bodies: [] }),
    clientData: () => ({ buttons: 0 }),
    onCreate(room) {
      const { workload, bodies } = room.data;
      while (bodies.length < shape.entities) bodies.push(room.spawn(Body));
      write(workload, bodies, shape.entities);
    },
    onJoin(room, client) {
      client.avatar = room.data.bodies[client.seat];
    },
    onLeave(_room, client) {
      client.avatar = undefined;
    },
    onInput(_room, client, input) {
      client.data.buttons = input.buttons;
    },
    onTick(room) {
      room.data.workload.step();
      write(room.data.workload, room.data.bodies, shape.movers);
    },
  };
}
