// A quick, fixed part of `bun run soak`.
import { afterAll, beforeAll, expect, test } from "vitest";
import { soak } from "./run.ts";
import { generateSchemas } from "./schemas.ts";

let generated = { schemas: [], remove() {} };
beforeAll(async () => {
  generated = await generateSchemas();
});
afterAll(() => generated.remove());

test.each([1, 2, 3, 4, 5, 6, 7, 8, 9, 10])("bun run soak --seed %i --seconds 40", async (seed) => {
  const totals = { snapshots: 0, notes: 0 };
  await soak(seed, generated.schemas, 40, (name) => totals[name]++);
  expect(Math.min(totals.snapshots, totals.notes)).toBeGreaterThan(10);
});
