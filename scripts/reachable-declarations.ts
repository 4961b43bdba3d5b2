// Cuts tsc's declaration files down to what the entry points lead to. It relies on tsc's layout: a statement starts
// at the first column, and an import is one line.
import { dirname, join } from "node:path";

const STATEMENT = /^(?:\/\*\*[\s\S]*?\*\/\n)?[a-z].*\n(?:[ }\]>)].*\n)*/gm;
const LIST = /^(import|export)( type)? \{(.*)\}(?: from "(.*)")?;$/m;
const DECLARED = /^(?:export )?(?:declare )?(?:abstract )?(?:class|interface|type|const|function|enum) ([\w$]+)/m;
const INLINE_IMPORT = /import\("(\.[^"]+)"\)\.([\w$]+)/g;

/** Of `type a as b`, the last word is its name here, and the first its name in the other file. */
const wordsOf = (specifier: string): string[] =>
  specifier
    .replace(/^\s*type /, "")
    .trim()
    .split(" as ");

/** `read` gives a file's text. The result is by path, and names other files as TypeScript wants: by ".js". */
export function reachableDeclarations(entryPaths: string[], read: (path: string) => string): Map<string, string> {
  const used = new Map<string, Set<string>>();
  const statementsOf = (path: string): string[] => read(path).match(STATEMENT) ?? [];
  const useFrom = (path: string, from: string, name: string): void => {
    if (from.startsWith(".")) use(join(dirname(path), from.replace(/\.ts$/, ".d.ts")), name);
  };

  function use(path: string, name: string): void {
    const names = used.get(path) ?? new Set();
    if (names.has(name)) return;
    used.set(path, names.add(name));
    for (const statement of statementsOf(path)) {
      const [, , , list, from = ""] = LIST.exec(statement) ?? [];
      const listed = list
        ?.split(",")
        .map(wordsOf)
        .find((words) => words.at(-1) === name);
      if (listed) useFrom(path, from, listed[0]);
      if (list !== undefined || DECLARED.exec(statement)?.[1] !== name) continue;
      const code = statement.replace(/\/\*\*[\s\S]*?\*\//g, "");
      for (const [, inlineFrom, inlineName] of code.matchAll(INLINE_IMPORT)) useFrom(path, inlineFrom, inlineName);
      // A word before a colon or a bracket names a member or a parameter.
      for (const [word] of code.matchAll(/(?<![\w$."])[\w$]+(?![\w$]|\??[:(])/g)) use(path, word);
    }
  }

  function keptOf(path: string, statement: string): string {
    const isUsed = (name: string | undefined): boolean => used.get(path)?.has(name ?? "") === true;
    const list = LIST.exec(statement)?.[3];
    if (list === undefined) return isUsed(DECLARED.exec(statement)?.[1]) ? statement : "";
    const kept = list.split(",").filter((specifier) => isUsed(wordsOf(specifier).at(-1)));
    return kept.length > 0 ? statement.replace(`{${list}}`, () => `{ ${kept.join(",").trim()} }`) : "";
  }

  for (const path of entryPaths) {
    for (const statement of statementsOf(path).filter((text) => /^export /m.test(text))) {
      const names = LIST.exec(statement)?.[3].split(",") ?? [DECLARED.exec(statement)?.[1]];
      for (const name of names) {
        if (name === undefined) throw new Error(`${path} must name what it exports: ${statement}`);
        use(path, wordsOf(name).at(-1) as string);
      }
    }
  }
  const textOf = (path: string): string =>
    `${statementsOf(path)
      .map((statement) => keptOf(path, statement))
      .join("")}export {};\n`;
  return new Map([...used.keys()].map((path) => [path, textOf(path).replace(/("\.[^"]+)\.ts"/g, '$1.js"')]));
}
