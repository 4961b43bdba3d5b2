// Reads settings from where an operator writes them. A flag beats a variable, which beats the config file.
import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parse, TomlError } from "smol-toml";
import { StartError } from "./errors.ts";
import { checkSetting, kebabCase, SETTING_NAMES, SETTINGS, type SettingName, type Settings } from "./settings.ts";

type Texts = Readonly<Record<string, string | undefined>>;

export const variableOf = (name: string): string => `TICKWIRE_${kebabCase(name).replaceAll("-", "_").toUpperCase()}`;

function fromText(name: SettingName, text: string, source: string): unknown {
  const isNumber = /^-?\d+(\.\d+)?$/.test(text) && !SETTINGS[name].safeParse(text).success;
  return checkSetting(name, isNumber ? Number(text) : text, source);
}

function readToml(path: string): Record<string, unknown> {
  try {
    return parse(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)));
  } catch (error) {
    if (error instanceof TomlError)
      throw new StartError(`${path}:${error.line}:${error.column}: ${error.message.split("\n")[0]}`);
    const cause = error instanceof TypeError ? "it is not UTF-8" : (error as Error).message;
    throw new StartError(`cannot read the config file ${path}: ${cause}`);
  }
}

function fromFile(path: string): Record<string, unknown> {
  const settings: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(readToml(path))) {
    const name = SETTING_NAMES.find((other) => kebabCase(other) === key);
    if (!name) {
      const meant = SETTING_NAMES.find((other) => other.toLowerCase() === key.toLowerCase().replace(/[-_]/g, ""));
      const remedy = meant
        ? `Write ${kebabCase(meant)}`
        : `The settings are: ${SETTING_NAMES.map(kebabCase).join(", ")}`;
      throw new StartError(`${path} has an unknown setting ${JSON.stringify(key)}. ${remedy}`);
    }
    settings[name] = checkSetting(name, value, `${key} in ${path}`);
  }
  if (typeof settings.dataDir === "string") settings.dataDir = resolve(dirname(path), settings.dataDir);
  return settings;
}

/** `flags` are by setting name, with `config` beside them. */
export function gatherSettings(flags: Texts, environment: Texts): Partial<Settings> {
  const path = flags.config ?? (environment[variableOf("config")] || undefined);
  const settings = path === undefined ? {} : fromFile(path);
  for (const name of SETTING_NAMES) {
    const flag = flags[name];
    const variable = environment[variableOf(name)];
    if (flag !== undefined) settings[name] = fromText(name, flag, `--${kebabCase(name)}`);
    else if (variable) settings[name] = fromText(name, variable, variableOf(name));
  }
  return settings;
}
