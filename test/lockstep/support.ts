import { defineRelayRoom } from "tickwire/lockstep";
import { testMatch } from "tickwire/testing";
import { expect } from "vitest";
import { Seen } from "../../gen/swarm/schema.ts";
import { defineSwarm, restless } from "./swarm.ts";

export const BAD_LINK = { lagMs: 150, jitterMs: 20, lossPercent: 10 };
export const MODES = [
  ["lockstep", 0],
  ["rollback", 12],
];

/** Keeps each confirmed tick's checksum, and what the simulation saw of the players. */
export function watch(peer) {
  const watched = Object.assign(peer, { checksums: new Map(), seen: [] });
  peer.onConfirm((tick, checksum) => watched.checksums.set(tick, checksum));
  peer.on(Seen, ({ seat, what }, { tick }) => watched.seen.push({ tick, seat, what }));
  return watched;
}

/** Compares every tick that two peers have both confirmed, of which there must be at least `leastTicks`. */
export function expectAgreement(reference, peer, leastTicks) {
  const shared = [...peer.checksums].filter(([tick]) => reference.checksums.has(tick));
  expect(shared.filter(([tick, checksum]) => reference.checksums.get(tick) !== checksum).slice(0, 1)).toEqual([]);
  expect(shared.length).toBeGreaterThanOrEqual(leastTicks);
}

/** A relay room for the swarm, and a way to seat restless players in it. */
export async function swarmMatch(settings = {}, policy = {}, options = {}) {
  const simulation = defineSwarm(settings);
  const kit = await testMatch(defineRelayRoom({ simulation, maxSpectators: 4, ...policy }), options);
  let joins = 0;
  const join = async (how) => {
    const peer = watch(await kit.join(how));
    peer.hold(restless(++joins));
    return peer;
  };
  const joinAll = async (count) => {
    const peers = [];
    while (peers.length < count) peers.push(await join());
    return peers;
  };
  return { kit, join, joinAll, simulation };
}
