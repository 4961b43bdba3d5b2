import { resolve } from "node:path";
import { Command } from "commander";
import { init } from "../init/init.ts";

export const initCommand = (): Command =>
  new Command("init")
    .description("write a small, whole game to start from, and install what it needs")
    .argument("[dir]", "the folder, in which nothing is overwritten", ".")
    .option("--json", "print the result as JSON")
    .action(run);

async function run(given: string, { json }: { readonly json?: boolean }): Promise<void> {
  const dir = resolve(given);
  await init(dir, (message) => console.error(message));
  const enter = dir === process.cwd() ? "" : `  cd ${/^[\w./-]+$/.test(given) ? given : JSON.stringify(given)}\n`;
  console.log(json ? JSON.stringify({ dir }) : `Your game is ready. To play it:\n\n${enter}  bun run server --watch`);
}
