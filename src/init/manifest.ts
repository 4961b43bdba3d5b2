// The package.json of a new project, which may have one already.
import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import own from "../../package.json";
import { StartError } from "../server/errors.ts";

type Section = Record<string, string>;

export interface Manifest {
  scripts?: Section;
  dependencies?: Section;
  devDependencies?: Section;
}

const SCRIPTS: Section = {
  server: "tickwire serve",
  gen: "tickwire gen",
  bots: "tickwire bots --behaviours bots.ts",
  test: "bun test",
  build: "tickwire build",
  replay: "tickwire replay",
};

export function readManifest(dir: string): Manifest | undefined {
  const path = join(dir, "package.json");
  if (!existsSync(path)) return undefined;
  try {
    const manifest: unknown = JSON.parse(readFileSync(path, "utf8").replace(/^\ufeff/, ""));
    if (manifest?.constructor === Object) return manifest as Manifest;
    throw new Error("it is not an object");
  } catch (error) {
    throw new StartError(`cannot read ${path}: ${(error as Error).message}`);
  }
}

export const dependsOn = (manifest: Manifest | undefined, name: string): boolean =>
  Boolean(manifest?.dependencies?.[name] ?? manifest?.devDependencies?.[name]);

/** As `bun add` leaves one in an empty folder. */
const isBare = (manifest: Manifest = {}): boolean => Object.keys(manifest).every((key) => /dependencies$/i.test(key));

/** Adds what is missing, and changes nothing that is there. `note` hears of each script that is kept. */
export function completeManifest(
  dir: string,
  present: Manifest | undefined,
  tickwire: string,
  note: (message: string) => void,
): Manifest {
  const missing = (wanted: Section): Section =>
    Object.fromEntries(Object.entries(wanted).filter(([name]) => !dependsOn(present, name)));
  for (const [name, command] of Object.entries(SCRIPTS)) {
    const kept = present?.scripts?.[name];
    if (kept !== undefined && kept !== command) note(`Kept your script "${name}". Tickwire's would be: ${command}`);
  }
  const name = basename(dir)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");
  const { "bun-types": bunTypes, typescript } = own.devDependencies;
  return {
    ...(isBare(present) && { name: name || "game", private: true, type: "module" }),
    ...present,
    scripts: { ...SCRIPTS, ...present?.scripts },
    dependencies: {
      ...present?.dependencies,
      // Generated records import it.
      ...missing({ "@bufbuild/protobuf": own.dependencies["@bufbuild/protobuf"], tickwire }),
    },
    devDependencies: { ...present?.devDependencies, ...missing({ "bun-types": bunTypes, typescript }) },
  };
}
