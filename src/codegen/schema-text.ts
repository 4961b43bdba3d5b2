// Ways of saving a schema that buf misreads, or refuses without naming the cause.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { schemaPaths } from "./sources.ts";

function faultOf(text: string): string | undefined {
  if (/^(\xff\xfe|\xfe\xff|.\0|\0.)/s.test(text)) return "the file is UTF-16. Save it as UTF-8.";
  // A `//` comment would run on to the end of the file, and hide every message after it.
  if (/\r(?![\r\n]|$)/.test(text)) return "the file has lines that end in CR alone. Save it with LF or CRLF.";
  return undefined;
}

/** One report for each file under schema/ that must be saved again. */
export async function textFaults(projectDir: string): Promise<string[]> {
  const faults = schemaPaths(projectDir).length === 0 ? ["schema/ has no .proto file, so gen/ is left as it is."] : [];
  for (const path of schemaPaths(projectDir)) {
    const fault = faultOf(await readFile(join(projectDir, path), "latin1"));
    if (fault) faults.push(`${path}:1:1: ${fault}`);
  }
  return faults;
}
