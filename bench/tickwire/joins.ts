// A crowd that joins all at once, from sign-in to UDP, and then plays.
import { readJob, report } from "../job.ts";
import { paceInputs } from "../pace.ts";
import { LightBot } from "./light-bot.ts";

const { shape, rooms, url } = readJob<{ url: string }>();
const clients = shape.players * rooms;
const bots: LightBot[] = [];
paceInputs(bots, clients, shape.rate, (bot, nowMs) => bot.sendInput(nowMs));
report({ clients });

const startMs = performance.now();
await Promise.all(
  Array.from({ length: clients }, async (_, index) => {
    const bot = new LightBot(index);
    await bot.join(url, String(Math.floor(index / shape.players)));
    bots.push(bot);
  }),
);
report({ joined: bots.length, joinSeconds: (performance.now() - startMs) / 1000 });
