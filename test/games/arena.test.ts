import { testGame } from "tickwire/testing";
import { expect, test } from "vitest";
import { Hit, Kill, Life } from "../../gen/arena/schema.ts";
import examples from "../../src/games/game.ts";
import { heard } from "../support/fixture.ts";

test("a player who is shot takes damage, dies and respawns", async () => {
  const game = await testGame(examples, { link: { lagMs: 100, lossPercent: 5 } });
  const [ann, bob] = [await game.join("arena", { name: "Ann" }), await game.join("arena", { name: "Bob" })];
  Object.assign(game.clientOf(ann).avatar, { x: 0, z: 0 });
  Object.assign(game.clientOf(bob).avatar, { x: 10, z: 0 });
  const [hits, kills] = [heard(ann, Hit), heard(bob, Kill)];
  ann.hold({ aim: 0, fire: true });
  await game.until(() => kills.length > 0 && bob.avatar.life === Life.DEAD);
  expect([kills, hits.length > 0]).toEqual([[{ killer: "Ann", victim: "Bob" }], true]);
  await game.advance(2200);
  expect([bob.avatar.health, ann.avatar.kills]).toEqual([100, 1]);
});
