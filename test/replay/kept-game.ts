// The game of the recordings that are kept beside this file. What it does to entities must never change.
import { defineGame, defineRoom } from "tickwire";
import { Cart, Load, Push, schema } from "../../gen/kept/schema.ts";

const roll = () => new Map([["luck", BigInt(Math.floor(Math.random() * 1e9))]]);
export const shove = (room, metres) => {
  for (const cart of room.all(Cart)) cart.x += metres;
};

export const yard = {
  schema,
  avatar: Cart,
  maxEntities: 16,
  commands: { shove },
  admit: () => ({ x: Math.random() * 10, at: new Date(), bytes: Uint8Array.of(7) }),
  onJoin(room, client, { admission }) {
    const [towing] = room.all(Cart);
    client.avatar = room.spawn(Cart, { x: admission.x, name: client.name, cargo: admission.bytes, towing });
    room.call(roll, undefined, ({ value }) => Object.assign(client.avatar ?? {}, { luck: value.get("luck") }));
  },
  onCreate: (room) => void room.every(700, () => shove(room, room.random() + room.timeMs / 1e5)),
  onEvent: {
    Load(room, { avatar }, load) {
      avatar.cargo = [load.item];
      room.broadcast(Load, load);
    },
  },
  onDrop: (room) => shove(room, -1),
  onReconnect: (room, _client, { isFresh }) => shove(room, isFresh ? 2 : 3),
  onLeave: (room, _client, reason) => shove(room, reason.length),
  onDrain: (room) => shove(room, -5),
};

export const driving = {
  input: Push,
  step(cart, { force, brake }, { dt }) {
    cart.x += brake ? 0 : force * dt;
  },
  onInput(room, client) {
    const [first] = room.all(Cart);
    client.avatar.luck += BigInt(Math.round(room.rewind(client, () => Math.abs(first.x) * 100)));
  },
};

export const gameOf = (definition) =>
  defineGame({ rooms: { yard: defineRoom({ ...yard, ...definition }) }, services: { calls: { roll } } });
