import type { Player } from "../../game/services.ts";
import type { ManageRequest, Outcome } from "../control.ts";
import type { RoomRunner } from "./room-runner.ts";

/** What the player who created a room may do to it. When that player is gone, the one who has been there longest may. */
export function manageRoom(
  runner: RoomRunner | undefined,
  { roomId, playerId, locked, kickPlayerId }: ManageRequest,
): Outcome {
  if (!runner) return { fault: { code: "room-not-found", message: `there is no room ${roomId}` } };
  const { room } = runner;
  if (room.host?.playerId !== playerId)
    return { fault: { code: "not-host", message: "only the host of a created room may do that" } };
  room.locked = locked ?? room.locked;
  if (kickPlayerId !== undefined) {
    const kicked = room.members.filter((member) => member.playerId === kickPlayerId);
    if (kicked.length > 0) room.banned.add(kickPlayerId);
    runner.post(() => {
      for (const member of kicked) member.kick("removed by the host");
    });
  }
  const members = room.members.filter((member) => member.playerId !== kickPlayerId);
  return { value: members.map((member): Player => ({ id: member.playerId, name: member.name })) };
}
