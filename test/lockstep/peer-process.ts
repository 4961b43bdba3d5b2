// One peer of a real match, for Bun or Deno. With no argument it hosts, and prints an invitation first.
import process from "node:process";
import { hostPeerMatch, joinPeerMatch } from "tickwire/lockstep";
import { defineSwarm, restless } from "./swarm.ts";

const TICKS = 180;
const [predictionTicks, invitation] = process.argv.slice(2);
const simulation = defineSwarm({ predictionTicks: Number(predictionTicks) });
const match = invitation
  ? await joinPeerMatch(simulation, invitation)
  : await hostPeerMatch(simulation, { minPlayers: 2 });
if (!invitation) console.log(match.invite({ name: "Guest" }));

const checksums = [];
match.onConfirm((tick, checksum) => tick < TICKS && checksums.push(checksum));
match.onDesync(({ message }) => console.error(message));
const controls = restless(match.seat);
const timer = setInterval(() => {
  match.update(controls);
  if (checksums.length === TICKS && (invitation || match.members.length === 1)) match.leave();
}, 16);
const { reason } = await match.closed;
clearInterval(timer);
console.log(
  JSON.stringify({ reason, seat: match.seat, checksums, serials: [...match.world.data.serials.slice(0, 2)] }),
);
