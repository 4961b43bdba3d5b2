const words = (text) => text.trim().split(/\s+/);

const KEYWORDS = words(`
  class default function new delete typeof void null true this super import export const let static yield await async
  eval arguments interface type as of from get set declare abstract readonly keyof infer unique asserts is satisfies
  intrinsic namespace module require exports global any unknown never number boolean symbol bigint object undefined`);
const USED_BY_GENERATED_CODE = words(`
  schema cells at words base value host into reader writer audience tuning age position id root offset name kind`);
const INHERITED = words("constructor toJSON toString valueOf hasOwnProperty isPrototypeOf toLocaleString");

export const TYPE_NAMES = [
  ...KEYWORDS,
  ...USED_BY_GENERATED_CODE,
  ...INHERITED,
  ...words(`
    Object Uint8Array Float64Array Int32Array Array Iterable Readonly Record Symbol Math Number BigInt Error Promise NaN
    Infinity globalThis Entity View List Schema Quaternion wordAt baseAt positionAt __proto__`),
];

export const FIELD_NAMES = [
  ...KEYWORDS,
  ...USED_BY_GENERATED_CODE,
  ...INHERITED,
  ...words("case length then prototype alive copy view0 Object Uint8Array snake_case_name word_at"),
];

/** The TypeScript name of a field, as docs/schema.md gives it. */
export function propertyOf(name, isCase = false) {
  const camelCase = name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  return !isCase && INHERITED.includes(camelCase) ? `${camelCase}$` : camelCase;
}
