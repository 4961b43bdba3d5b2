import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Chat, Halve, Stick, schema, Unit } from "../../gen/fixture/schema.ts";
import { Project, ROOT } from "./support/project.ts";

const source = readFileSync(join(ROOT, "gen/fixture/fixture_tw.ts"), "utf8");

test.each([
  "`float x = 1`: 16 bits; -1000 to 1000 in steps of 0.0305.",
  "`bool jump = 3`: 1 bit.",
  "`uint32 ammo = 6`: 10 bits; 0 to 1000; seen by its owner.",
  "`uint32 secret = 7`: never sent; 0 to 4294967295.",
  "`float lid = 10`: 8 bits; 0 to 2π in steps of 0.0245 radians.",
  "`string label = 1`: 4 to 68 bits; at most 8 bytes.",
  "`repeated uint32 gems = 3`: 2 to 11 bits; at most 3 of 3 bits, 0 to 7.",
  "`optional sint32 charge = 4`: 1 to 5 bits; -5 to 5.",
  "`tickwire.Quaternion rotation = 7`: 32 bits; each part in steps of 0.00138.",
  "`oneof lock`: 2 to 28 bits.",
  "Smallest 56 bits (7 B), largest 153 bits (20 B).",
])("generated code says %s", (comment) => {
  expect(source).toContain(`/** ${comment} */`);
});

test("a message's constant carries what the schema says of it", () => {
  expect(Chat).toMatchObject({ sender: "client", rateLimit: { perSecond: 2, burst: 3 }, hasReferences: false });
  expect(Unit).toMatchObject({ wordsByAudience: [6, 7, 8], cellCount: 9, wordCount: 8, hasReferences: true });
  expect([Halve.reply.name, Stick.buttonWords]).toEqual(["Half", [2]]);
  // Two tuned floats at 27 bits, a group flag, two field flags and an escaped 16-bit difference.
  expect(Stick.maxDeltaBits).toBe(79);
  expect(schema.entities.map((type) => type.name)).toEqual(["Chest", "Mural", "Unit"]);
});

test("mistakes in game code do not compile", async () => {
  const right = [
    'import type { Chest, Unit } from "./gen/fixture/schema.ts";',
    "declare const unit: Unit, chest: Chest;",
    "unit.target = unit; chest.items = [...chest.items, { id: 1 }]; chest.best = chest.items.at(0) ?? {};",
    'if (chest.lock.case === "key") chest.lock.value.gems.push(chest.charge ?? 0);',
  ];
  const wrong = [
    "unit.health = 1;",
    "unit.target = chest;",
    "unit.target.hp = 1;",
    "chest.gold = 1;",
    "chest.best.rarity = 3;",
    "chest.items.push({ name: 1 });",
    'chest.lock = { case: "key", value: 1 };',
    "chest.lock.value = 1;",
  ];
  using project = new Project({ "fixture/fixture.proto": readFileSync(join(ROOT, "schema/fixture/fixture.proto")) });
  await project.generate();
  const lines = [...right, ...wrong.map((line) => `() => { ${line} };`)];
  project.write("game.ts", lines.join("\n"));
  const faulted = (await project.typeErrors()).map((error) => lines[/game\.ts\((\d+)/.exec(error)?.[1] - 1] ?? error);
  expect(faulted).toEqual(lines.slice(right.length));
});
