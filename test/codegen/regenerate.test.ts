import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { GenerationError, pendingChanges } from "../../src/codegen/run-buf.ts";
import { header, Project, ROOT } from "./support/project.ts";

const game = (name, fields = "") => `${header(name)}message Ship { option (tickwire.kind) = KIND_ENTITY; ${fields} }`;

test("the committed gen/ is what the schemas generate", async () => {
  expect([...(await pendingChanges(ROOT)).keys()]).toEqual([]);
});

test("a failed run leaves gen/ as it was", async () => {
  using project = new Project({ "a/a.proto": game("a"), "b/b.proto": game("b") });
  await project.generate();
  const before = project.generated();
  project.write("schema/a/a.proto", game("a", "bool fine = 1;"));
  for (const mistake of ["string unbounded = 1;", "not protobuf"]) {
    project.write("schema/b/b.proto", game("b", mistake));
    await expect(project.generate()).rejects.toThrow(GenerationError);
    expect(project.generated()).toEqual(before);
  }
});

test("a deleted gen/ comes back the same", async () => {
  using project = new Project({ "fixture/fixture.proto": readFileSync(join(ROOT, "schema/fixture/fixture.proto")) });
  expect(await project.generate()).toEqual(["fixture/fixture_tw.ts", "fixture/schema.ts", "sources.json"]);
  const before = project.generated();
  rmSync(join(project.dir, "gen"), { recursive: true });
  await project.generate();
  expect(project.generated()).toEqual(before);
});

test("a deleted schema's output goes, and unchanged and hand-written files stay", async () => {
  using project = new Project({ "a/a.proto": game("a"), "b/b.proto": game("b") });
  await project.generate();
  project.write("gen/b/notes.txt", "mine");
  rmSync(join(project.dir, "schema/b"), { recursive: true });
  expect(await project.generate()).toEqual(["b/b_tw.ts", "b/schema.ts", "sources.json"]);
  expect(Object.keys(project.generated()).sort()).toEqual(["a/a_tw.ts", "a/schema.ts", "b/notes.txt", "sources.json"]);
});
