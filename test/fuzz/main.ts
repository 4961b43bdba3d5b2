// `bun run fuzz`. docs/assurance.md says what it checks.
import { Command, Option } from "commander";
import { fuzz } from "./run.ts";
import { TARGETS } from "./targets.ts";

const { inputs, seed, target } = new Command("fuzz")
  .option("--inputs <count>", "over all targets", Number, 1_000_000)
  .option("--seed <seed>", "any text", "1")
  .addOption(new Option("--target <name>", "run only this one's share").choices(Object.keys(TARGETS)))
  .parse()
  .opts();
if (!(inputs > 0)) throw new RangeError("--inputs must be a number above 0");

for (const name of target ? [target] : Object.keys(TARGETS)) {
  try {
    console.log(JSON.stringify({ target: name, ...(await fuzz(name, seed, inputs)) }));
  } catch (error) {
    console.error(error, `\nReplay it with: bun run fuzz --target ${name} --seed ${seed} --inputs ${inputs}`);
    process.exitCode = 1;
  }
}
process.exit();
