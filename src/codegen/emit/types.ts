// The TypeScript types of a message, with comments that show what each field costs.
import type { DescEnum } from "@bufbuild/protobuf";
import { AUDIENCE_NAMES, type Field, type Node, SERVER_ONLY, type Struct } from "../layout.ts";
import { enumValues } from "../scalar-layout.ts";
import { block, docComment, type Lines, literalKey, type Names } from "./source.ts";

/** Plain data as it is received, the looser form in which it is given, or a live view inside an entity. */
export type Form = "plain" | "init" | "view";

const STRUCT_SUFFIX: Record<Form, string> = { plain: "", init: "$Init", view: "$View" };
const QUATERNION: Record<Form, string> = {
  plain: "$.Quaternion",
  init: "$.Frozen<$.Quaternion>",
  view: "$.QuaternionView",
};

export function typeOf(node: Node, form: Form, names: Names): string {
  switch (node.type) {
    case "bool":
      return "boolean";
    case "big":
      return "bigint";
    case "string":
      return "string";
    case "bytes":
      return "$.Bytes";
    case "enum":
      return names.of(node.desc);
    case "quaternion":
      return QUATERNION[form];
    case "reference":
      return `${names.of(node.desc)} | undefined`;
    case "struct":
      return names.of(node.struct.desc, STRUCT_SUFFIX[form]);
    case "optional":
      return `${typeOf(node.inner, form, names)} | undefined`;
    case "list": {
      const element = typeOf(node.element, form, names);
      if (form === "view") return `$.List<${listParameters(node.element, names)}>`;
      return form === "init" ? `$.Many<${element}>` : `${element.includes("|") ? `(${element})` : element}[]`;
    }
    case "oneof": {
      const cases = node.cases.map(
        (field) => `{ readonly case: "${field.property}"; readonly value: ${typeOf(field.node, form, names)} }`,
      );
      return [...cases, "{ readonly case: undefined; readonly value?: undefined }"].join(" | ");
    }
    default:
      return "number";
  }
}

export const listParameters = (element: Node, names: Names): string =>
  (["view", "init", "plain"] as const).map((form) => typeOf(element, form, names)).join(", ");

const rounded = (value: number): number => Number(value.toPrecision(3));

function rangeOf(node: Node): string | undefined {
  switch (node.type) {
    case "int":
    case "big":
      return `${node.min} to ${node.max}`;
    case "scaled":
      return `${node.min} to ${node.max} in steps of ${rounded(node.extent / node.steps)}`;
    case "angle":
      return `0 to 2π in steps of ${rounded((2 * Math.PI) / 2 ** node.range.bits)} radians`;
    case "quaternion":
      return `each part in steps of ${rounded(Math.SQRT1_2 / node.steps)}`;
    case "string":
    case "bytes":
      return `at most ${node.maxBytes} bytes`;
    case "optional":
      return rangeOf(node.inner);
    case "list":
      return [`at most ${node.maxCount} of ${bitsOf(node.element)}`, rangeOf(node.element)].filter(Boolean).join(", ");
    default:
      return undefined;
  }
}

function bitsOf({ minBits, maxBits }: { minBits: number; maxBits: number }): string {
  return `${minBits === maxBits ? minBits : `${minBits} to ${maxBits}`} ${maxBits === 1 ? "bit" : "bits"}`;
}

export function fieldComment(field: Field): Lines {
  const cost = [field.audience === SERVER_ONLY ? "never sent" : bitsOf(field.node), rangeOf(field.node)];
  if (field.audience > 0 && field.audience < SERVER_ONLY) cost.push(`seen by its ${AUDIENCE_NAMES[field.audience]}`);
  return docComment([field.comment, `\`${field.declaration}\`: ${cost.filter(Boolean).join("; ")}.`]);
}

export function sizeSentence(struct: Struct): string {
  const [least, most] = [struct.minBits, struct.maxBits].map((bits) => Math.ceil(bits / 8));
  return `Smallest ${struct.minBits} bits (${least} B), largest ${struct.maxBits} bits (${most} B).`;
}

export function structInterface(struct: Struct, name: string, form: "plain" | "init", names: Names): Lines {
  if (struct.fields.length === 0) return [`export type ${name} = $.Nothing;`];
  const members = struct.fields.flatMap((field) => {
    const type = typeOf(field.node, form, names);
    if (form === "plain") return [...fieldComment(field), `${field.property}: ${type};`];
    return [`readonly ${field.property}?: ${type.endsWith("| undefined") ? type : `${type} | undefined`};`];
  });
  return block(`export interface ${name}`, members);
}

export function enumDeclaration(desc: DescEnum, names: Names): Lines {
  const name = names.of(desc);
  const members = desc.values.map((value) => `${literalKey(value.localName)}: ${value.number},`);
  return [
    ...block(`export const ${name} =`, members, "} as const;"),
    `export type ${name} = (typeof ${name})[keyof typeof ${name}];`,
    `export const ${name}$values: readonly ${name}[] = [${enumValues(desc).join(", ")}];`,
  ];
}
