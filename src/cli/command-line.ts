import type { Command } from "commander";
import { StartError } from "../server/errors.ts";

const reportFailure = (error: unknown): void =>
  console.error(error instanceof StartError ? `error: ${error.message}` : error);

/** Runs what the arguments ask for, and ends the process. */
export async function runCommandLine(program: Command): Promise<never> {
  // Commander puts its "Did you mean" on a line of its own.
  for (const command of [program, ...program.commands])
    command.configureOutput({ outputError: (text, write) => write(`${text.trim().replaceAll("\n", " ")}\n`) });
  try {
    await program.parseAsync(process.argv.slice(2), { from: "user" });
  } catch (error) {
    reportFailure(error);
    process.exitCode = 1;
  }
  // A game's own timers and connections must not keep a finished command alive.
  process.exit();
}
