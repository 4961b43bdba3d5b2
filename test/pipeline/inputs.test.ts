import { expect, test } from "vitest";
import { Stick } from "../../gen/fixture/schema.ts";
import { joinWithValves, range, start, withAvatar } from "../support/fixture.ts";

const TICK_MS = 1000 / 60;

async function recording(options) {
  const applied = [];
  const game = await start(
    { ...withAvatar, input: Stick, onInput: (room, _client, input) => applied.push({ ...input, tick: room.tick }) },
    options,
  );
  return [game, applied];
}

test.each([1, 2, 3])("each input is applied once and in order, despite loss and jitter (seed %i)", async (seed) => {
  const [game, applied] = await recording({
    seed,
    link: { lagMs: 100, jitterMs: 30, lossPercent: 15, duplicatePercent: 10 },
  });
  const client = await game.join("room");
  for (const serial of range(1000)) {
    client.update({ serial });
    await game.advance(TICK_MS);
  }
  await game.advance(1000);
  const serials = [...new Set(applied.map(({ serial }) => serial))];
  expect(serials.length).toBeGreaterThan(980);
  expect(applied.map(({ serial }) => serial)).toEqual(applied.map(({ serial }) => serial).sort((a, b) => a - b));
  expect(applied).toHaveLength(client.$session.presenter.sampler.history.newest + 1);
});

test("a press between two ticks is not lost, and lasts one tick", async () => {
  const [game, applied] = await recording();
  const client = await game.join("room");
  for (const frame of range(1000)) {
    client.update({ jump: frame % 50 === 7 });
    await game.advance(2);
  }
  await game.advance(200);
  expect(applied.filter(({ jump }) => jump)).toHaveLength(20);
});

test("a slow frame rate still gives one input for each tick", async () => {
  const [game, applied] = await recording();
  const client = await game.join("room");
  for (const _ of range(201)) {
    client.update({});
    await game.advance(50);
  }
  await game.advance(200);
  expect(Math.abs(applied.length - 600)).toBeLessThan(12);
});

test("a diagonal is no faster", async () => {
  const [game, applied] = await recording();
  (await game.join("room")).hold({ dx: 1, dz: 1 });
  await game.advance(200);
  expect(Math.hypot(applied[0].dx, applied[0].dz)).toBeCloseTo(1, 2);
});

test("after a gap, catching up is bounded in speed and in length", async () => {
  const [game, applied] = await recording();
  const [client, valves] = await joinWithValves(game);
  client.hold({});
  await game.advance(1000);
  valves.up = false;
  await game.advance(2000);
  const { length } = applied;
  valves.up = true;
  await game.advance(2000);
  const perTick = Object.values(Object.groupBy(applied, ({ tick }) => tick)).map((inputs) => inputs.length);
  expect(Math.max(...perTick)).toBe(2);
  expect(applied.length - length).toBeLessThanOrEqual(120 + 15);
});

test("a client that sends inputs ten times too fast gets no more steps than there are ticks", async () => {
  const [game, applied] = await recording();
  const client = await game.join("room");
  const { tick } = game.roomOf(client);
  const words = new Int32Array(Stick.wordCount);
  for (const _ of range(600)) {
    for (const _ of range(9)) client.$session.presenter.sampler.history.push(words);
    client.update({});
    await game.advance(TICK_MS);
  }
  expect(applied.length).toBeGreaterThan(550);
  expect(applied.length).toBeLessThanOrEqual(game.roomOf(client).tick - tick + 2);
});
