import type { Room } from "tickwire";
import { Player, Round, Score } from "../../../gen/arena/schema.ts";
import { respawn } from "./combat.ts";

export const ROUND_SECONDS = 150;
const BREAK_SECONDS = 6;

export function runRounds(room: Room): void {
  const round = room.spawn(Round, { secondsLeft: ROUND_SECONDS });
  room.every(1000, () => {
    if (--round.secondsLeft > 0) return;
    round.isOver = !round.isOver;
    round.secondsLeft = round.isOver ? BREAK_SECONDS : ROUND_SECONDS;
    if (round.isOver) return;
    Object.assign(round, { redKills: 0, blueKills: 0 });
    for (const score of room.all(Score)) Object.assign(score, { kills: 0, deaths: 0 });
    for (const player of room.all(Player)) respawn(room, player);
  });
}
