#!/usr/bin/env bun
import { Command } from "commander";
import { StartError } from "../server/errors.ts";
import { botsCommand } from "./bots.ts";
import { genCommand } from "./gen.ts";
import { serveCommand } from "./serve.ts";

const program = new Command("tickwire").description("An authoritative server for real-time multiplayer games.");
for (const command of [serveCommand(), genCommand(), botsCommand()]) {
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
