import { delimiter } from "node:path";

/** The path of a program that some tests need. Without it they are skipped, except under CI, where that is a failure. */
export function findProgram(name, hint, extraFolders = []) {
  const path = Bun.which(name, { PATH: [process.env.PATH, ...extraFolders].join(delimiter) });
  if (path) return path;
  if (process.env.CI) throw new Error(`${name} is missing, and CI must run its tests: ${hint}`);
  process.stderr.write(`Skipping the tests that need ${name}: ${hint}\n`);
  return undefined;
}
