import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { header, Project, ROOT } from "./support/project.ts";

const page = readFileSync(join(ROOT, "docs/schema.md"), "utf8");
const blocksOf = (language) =>
  [...page.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, text]) => text);

test("the examples in the schema reference generate and type-check", async () => {
  // A block that starts with its path is a whole file. The others are parts of one.
  const files = blocksOf("proto").map((text, i) => {
    const path = /^\/\/ schema\/(\S+)/.exec(text)?.[1];
    return path ? [path, text] : [`part${i}/part.proto`, header(`part${i}`) + text];
  });
  using project = new Project(Object.fromEntries(files));
  expect(await project.generate()).toEqual(
    expect.arrayContaining(["game/schema.ts", ...files.map(([path]) => path.replace(".proto", "_tw.ts"))]),
  );
  for (const [i, text] of blocksOf("ts").entries()) project.write(`example${i}.ts`, text);
  expect(await project.typeErrors()).toEqual([]);
});
