#!/usr/bin/env bun
import { Command } from "commander";
import { StartError } from "../server/errors.ts";

/** Only the one that is asked for is loaded, so `gen` runs even when generated code is missing or broken. */
const COMMANDS: Readonly<Record<string, () => Promise<Command>>> = {
  serve: async () => (await import("./serve.ts")).serveCommand(),
  gen: async () => (await import("./gen.ts")).genCommand(),
  bots: async () => (await import("./bots.ts")).botsCommand(),
  replay: async () => (await import("./replay.ts")).replayCommand(),
};

const program = new Command("tickwire").description("An authoritative server for real-time multiplayer games.");
const asked = process.argv[2];
for (const load of Object.hasOwn(COMMANDS, asked) ? [COMMANDS[asked]] : Object.values(COMMANDS)) {
  const command = await load();
  // Commander puts its "Did you mean" on a line of its own.
  command.configureOutput({ outputError: (text, write) => write(`${text.trim().replaceAll("\n", " ")}\n`) });
  program.addCommand(command);
}

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof StartError ? `error: ${error.message}` : error);
  process.exitCode = 1;
}
// A game's own timers and connections must not keep a finished command alive.
process.exit();
