// Functions cannot cross threads, so each worker starts from a small file that imports what it needs.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Game } from "../game/definition.ts";
import { schemasOf } from "../pipeline/config.ts";

export type Role = "receive" | "tick" | "send";

const importOf = (binding: string, path: string): string => `import ${binding} from ${JSON.stringify(path)};\n`;

const shellOf = (role: Role, run: string): string =>
  importOf(`{ ${run} }`, fileURLToPath(new URL(`../../workers/${role}.ts`, import.meta.url)));

/** Gives each file's path. Receive and send import the schemas alone, so no game code runs on their threads. */
export function writeEntryFiles(gamePath: string, game: Game): Record<Role, string> {
  const schemas = schemasOf(game);
  const imports = schemas
    .map((schema, index) => importOf(`{ schema as schema${index} }`, fileURLToPath(schema.moduleUrl)))
    .join("");
  const list = `[${schemas.map((_, index) => `schema${index}`).join(", ")}]`;
  const directory = resolve(".tickwire", "workers");
  mkdirSync(directory, { recursive: true });

  // Named by content and put in place whole, so that servers that start together do not disturb each other.
  const write = (role: Role, source: string): string => {
    const path = join(directory, `${role}-${Bun.hash(source).toString(36)}.ts`);
    writeFileSync(`${path}.${process.pid}`, source);
    renameSync(`${path}.${process.pid}`, path);
    return path;
  };
  return {
    receive: write("receive", `${imports}${shellOf("receive", "runReceive")}runReceive(${list});\n`),
    send: write("send", `${imports}${shellOf("send", "runSend")}runSend(${list});\n`),
    tick: write("tick", `${importOf("game", gamePath)}${shellOf("tick", "runTick")}runTick(game);\n`),
  };
}
