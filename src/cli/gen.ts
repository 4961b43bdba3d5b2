import { existsSync, watch } from "node:fs";
import { Command } from "commander";
import { GenerationError, regenerate } from "../codegen/run-buf.ts";
import { StartError } from "../server/errors.ts";
import { onStopSignal } from "./signals.ts";

/** An editor saves a file in several steps. */
const SETTLE_MS = 100;

interface Flags {
  readonly watch?: boolean;
  readonly json?: boolean;
}

export const genCommand = (): Command =>
  new Command("gen")
    .description("generate gen/ from schema/")
    .option("--watch", "generate again whenever a schema changes")
    .option("--json", "print the changed files as JSON")
    .action(run);

async function generate({ json }: Flags): Promise<boolean> {
  try {
    const changed = (await regenerate(process.cwd())).map((path) => `gen/${path}`);
    console.log(
      json ? JSON.stringify({ changed }) : changed.length > 0 ? `Updated ${changed.join(", ")}` : "gen/ is up to date",
    );
    return true;
  } catch (error) {
    if (!(error instanceof GenerationError)) throw error;
    console.error(error.message);
    return false;
  }
}

async function run(flags: Flags): Promise<void> {
  if (!existsSync("schema")) throw new StartError(`there is no schema folder in ${process.cwd()}`);
  if (!flags.watch) {
    process.exitCode = (await generate(flags)) ? 0 : 1;
    return;
  }
  let changed = Promise.withResolvers<boolean>();
  const stopped = new Promise<boolean>((resolve) => onStopSignal(() => resolve(false)));
  watch("schema", { recursive: true }, () => changed.resolve(true));
  do {
    await Bun.sleep(SETTLE_MS);
    changed = Promise.withResolvers();
    await generate(flags);
  } while (await Promise.race([stopped, changed.promise]));
}
