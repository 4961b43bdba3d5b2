import { expect, test } from "vitest";
import { Project } from "./codegen/support/project.ts";

const PRELUDE = `import { defineGame, defineRoom, type Room, type Client } from "tickwire";
import type { ClientRoom, Lobby } from "tickwire/client";
import { testGame } from "tickwire/testing";
import { Chat, Chest, Decree, Entry, Halve, Note, Stick, schema, Unit } from "../../gen/fixture/schema.ts";
declare const room: Room, seated: Client, client: ClientRoom<typeof schema.messages>, lobby: Lobby<typeof schema.messages>;
const base = { schema, input: Stick, avatar: Unit, options: Entry };
const game = await testGame(defineGame({ rooms: { hall: defineRoom(base) } }));
`;

/** Each line compiles with the first of its «right|wrong» parts, and must not with the second. */
const LINES = [
  "room.spawn(Unit, { «hp|health»: 1 });",
  "room.spawn(Unit).«hp|health» = 1;",
  "room.spawn(«Unit|Note»);",
  "room.spawn(Unit).target = room.spawn(«Unit|Chest»);",
  'room.broadcast(Decree, { text: «"a"|1» });',
  "room.broadcast(«Note|Chat», {});",
  "seated.send(Note, { «serial|cereal»: 1 });",
  "client.send(«Chat|Decree», {});",
  "client.send(«Note|Halve», {});",
  'client.send(Chat, { «text|txt»: "hi" });',
  "client.on(«Decree|Chat», () => {});",
  "client.on(Note, (note) => note.about?.«hp|label»);",
  "(await client.request(Halve, { number: 2 })).«number|half»;",
  "client.update({ «jump|fly»: true });",
  "client.all(Unit)[0].«x|w»;",
  "client.avatarAs(Unit)?.«hp|label»;",
  "client.onChange(Unit, (_unit, previous) => previous.«hp|health»);",
  'lobby.join("hall", { world: { gravity: 1 }, predict(unit: Unit, stick, { world }) { unit.y -= world.«gravity|wind» * stick.dx; } });',
  'lobby.join("hall", { predictSpawns: { «Unit|Note»: (unit: Unit) => unit.x++ } });',
  "defineRoom({ ...base, step: (_unit, _stick, { spawn }) => spawn(Unit, { «hp|health»: 1 }) });",
  "room.rewind(seated, () => room.all(Unit)[0]).«hp|health»;",
  'lobby.join("hall", { options: { «level|lvl»: 1 } });',
  "defineRoom({ ...base, step(unit, stick) { unit.x += stick.«dx|dy»; } });",
  "defineRoom({ ...base, onEvent: { «Chat|Decree»() {} } });",
  "defineRoom({ ...base, onEvent: { Chat: (_room, _client, chat) => chat.«text|serial» } });",
  'defineRoom({ ...base, onRequest: { Halve: () => ({ number: «1|"1"» }) } });',
  "defineRoom({ ...base, data: () => ({ score: 0 }), onTick(room) { room.data.«score|points»++; } });",
  "defineRoom({ ...base, admit: async () => ({ gold: 1 }), onJoin: (_room, _client, { admission }) => admission.«gold|silver» });",
  "defineRoom({ ...base, maxEntities: { «Unit|Note»: 1 } });",
  "room.call(async (count: number) => count, «1|true»);",
  'await game.join("«hall|hell»");',
  '(await game.join("hall")).hold({ «dx|dy»: 1 });',
];

test("mistakes in a game do not compile, and their corrections do", async () => {
  using project = new Project({});
  for (const [index, name] of ["right", "wrong"].entries()) {
    project.write(
      `${name}.ts`,
      PRELUDE + LINES.map((line) => line.replace(/«(.*?)\|(.*?)»/, `$${index + 1}`)).join("\n"),
    );
  }
  const errors = await project.typeErrors();
  expect(errors.filter((error) => !error.includes("wrong.ts"))).toEqual([]);
  const refused = new Set(
    errors.map((error) => Number(/wrong\.ts\((\d+)/.exec(error)[1]) - PRELUDE.split("\n").length),
  );
  expect(LINES.filter((_, index) => !refused.has(index))).toEqual([]);
});
