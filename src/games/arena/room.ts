// A top-down shooter: move, aim, shoot, take damage, respawn.
import { defineRoom, type Room, type StepContext } from "tickwire";
import { Bullet, Hit, Kill, Life, Move, Player, schema, Taunt } from "../../../gen/arena/schema.ts";

const FIELD_METRES = 200;
const RUN_METRES_PER_SECOND = 9;
const BULLET_METRES_PER_SECOND = 45;
const BULLET_SECONDS = 0.8;
const HIT_RADIUS_METRES = 1;
const DAMAGE = 25;
const SHOT_SECONDS = 0.25;
const RELOAD_SECONDS = 1.5;
const MAGAZINE = 12;
const RESPAWN_MS = 2000;

function move(player: Player, input: Readonly<Move>, { dt }: StepContext): void {
  if (player.life === Life.DEAD) return;
  player.x += input.dx * RUN_METRES_PER_SECOND * dt;
  player.z += input.dz * RUN_METRES_PER_SECOND * dt;
  player.aim = input.aim;
  player.cooldown = Math.max(player.cooldown - dt, 0);
  if (player.ammo === 0 && player.cooldown === 0) player.ammo = MAGAZINE;
}

function respawn(room: Room, player: Player): void {
  player.x = (room.random() - 0.5) * FIELD_METRES;
  player.z = (room.random() - 0.5) * FIELD_METRES;
  player.life = Life.ALIVE;
  player.health = 100;
  player.ammo = MAGAZINE;
}

function shoot(room: Room, shooter: Player): void {
  if (shooter.life === Life.DEAD || shooter.cooldown > 0 || !room.canSpawn(Bullet)) return;
  shooter.ammo--;
  shooter.cooldown = shooter.ammo === 0 ? RELOAD_SECONDS : SHOT_SECONDS;
  room.spawn(Bullet, { x: shooter.x, z: shooter.z, heading: shooter.aim, secondsLeft: BULLET_SECONDS, shooter });
}

function fly(room: Room, bullet: Bullet): void {
  bullet.x += Math.cos(bullet.heading) * BULLET_METRES_PER_SECOND * room.dt;
  bullet.z += Math.sin(bullet.heading) * BULLET_METRES_PER_SECOND * room.dt;
  bullet.secondsLeft -= room.dt;
  const { shooter, x, z } = bullet;
  const victim = room
    .all(Player)
    .find(
      (player) =>
        (player.x - x) ** 2 + (player.z - z) ** 2 < HIT_RADIUS_METRES ** 2 &&
        player !== shooter &&
        player.life === Life.ALIVE,
    );
  if (victim) hurt(room, victim, shooter);
  if (victim || bullet.secondsLeft <= 0) room.despawn(bullet);
}

function hurt(room: Room, victim: Player, shooter: Player | undefined): void {
  victim.health -= DAMAGE;
  room.broadcast(Hit, { victim }, { near: victim });
  if (victim.health > 0) return;
  victim.life = Life.DEAD;
  if (shooter) shooter.kills++;
  room.broadcast(Kill, { killer: shooter?.name, victim: victim.name });
  room.after(RESPAWN_MS, () => respawn(room, victim));
}

export const arena = defineRoom({
  schema,
  input: Move,
  avatar: Player,
  maxPlayers: 64,
  maxEntities: { Player: 64, Bullet: 512 },
  viewRadius: 60,
  step: move,
  onJoin(room, client) {
    client.avatar = room.spawn(Player, { name: client.name });
    respawn(room, client.avatar);
  },
  onInput(room, { avatar }, input) {
    if (avatar && input.fire) shoot(room, avatar);
  },
  onTick(room) {
    for (const bullet of room.all(Bullet)) fly(room, bullet);
  },
  onEvent: {
    Taunt: (room, { avatar }, { emote }) => room.broadcast(Taunt, { emote, player: avatar }, { near: avatar }),
  },
});
