// types/ holds the declarations of the entry points. It is committed, since an install from git builds nothing, and
// with it a user's compiler options never apply to Tickwire's source. A change to the API shows as a change there.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { exports as entryPoints } from "../package.json";
import { reachableDeclarations } from "./reachable-declarations.ts";

const root = join(import.meta.dirname, "..");

/** By path from the repository. Only those that an entry point leads to. */
async function wantedDeclarations(): Promise<Map<string, string>> {
  const staging = mkdtempSync(join(tmpdir(), "tickwire-types-"));
  try {
    const flags = ["--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--stripInternal", "--rootDir", "."];
    await Bun.$`${process.execPath} --bun tsc ${flags} --outDir ${join(staging, "types")}`.cwd(root).quiet().nothrow();
    const entryPaths = Object.values(entryPoints).map(({ types }) => join(types));
    return reachableDeclarations(entryPaths, (path) => readFileSync(join(staging, path), "utf8"));
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

/** The files that are out of date, with their new text, or undefined where one would go. */
export async function pendingDeclarations(): Promise<[string, string | undefined][]> {
  const wanted = await wantedDeclarations();
  const textOf = (path: string): string | undefined =>
    existsSync(join(root, path)) ? readFileSync(join(root, path), "utf8") : undefined;
  return [...new Set([...wanted.keys(), ...new Bun.Glob("types/**").scanSync(root)])]
    .filter((path) => wanted.get(path) !== textOf(path))
    .map((path) => [path, wanted.get(path)]);
}

if (import.meta.main) {
  for (const [path, text] of await pendingDeclarations()) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    if (text === undefined) rmSync(join(root, path));
    else writeFileSync(join(root, path), text);
  }
}
