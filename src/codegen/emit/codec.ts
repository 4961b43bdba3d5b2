// The object that stands for a message at run time.
import { messageFingerprint } from "../fingerprint.ts";
import {
  descendantsOf,
  flatten,
  type Limit,
  type Message,
  type Node,
  SERVER_ONLY,
  type Struct,
  sumOf,
  unitVectorsOf,
  wireFields,
} from "../layout.ts";
import { deltaOf, smoothFields } from "./delta.ts";
import { measureDelta, measuredFields, measureWhole } from "./measure.ts";
import { dequantisePass, numberOf, quantisePass } from "./quantise.ts";
import { block, type Lines, type Names, Place } from "./source.ts";
import { limitVectors } from "./values.ts";
import { byAudience, type Pass, walkFields } from "./walk.ts";
import { readPass, writePass } from "./whole.ts";

const method = (signature: string, body: Lines): Lines => block(signature, body, "},");

const wordsUpTo = (struct: Struct, audience: number): number =>
  sumOf(struct.fields, (field) => (field.audience <= audience ? field.node.cells : 0));

function codecMembers(struct: Struct, names: Names): Lines {
  const fields = wireFields(struct);
  const vectors = limitVectors(
    unitVectorsOf(struct).filter(([part]) => part.audience < SERVER_ONLY),
    Place.START,
  );
  const forAudience = (pass: Pass): Lines => byAudience(fields, (seen) => walkFields(pass, seen, Place.START));
  return [
    `name: "${struct.desc.name}",`,
    `cellCount: ${struct.cells},`,
    `wordCount: ${wordsUpTo(struct, SERVER_ONLY - 1)},`,
    `maxBits: ${struct.maxBits},`,
    `hasReferences: ${fields.some((field) => descendantsOf(field.node).some((node) => node.type === "reference"))},`,
    `store: ${names.of(struct.desc, "$store")},`,
    `load: ${names.of(struct.desc, "$load")},`,
    ...method("quantise(cells, at, words, wordAt)", [...vectors, ...walkFields(quantisePass, fields, Place.START)]),
    ...method("dequantise(words, wordAt, cells, at)", [...walkFields(dequantisePass, fields, Place.START), ...vectors]),
    ...method("write(writer, words, at, audience)", forAudience(writePass)),
    ...method("read(reader, words, at, audience)", forAudience(readPass)),
    `fieldNames: [${measuredFields(struct)
      .map(({ name }) => `"${name}"`)
      .join(", ")}],`,
    ...method("measure(writer, words, at, audience, fieldBits)", measureWhole(struct)),
  ];
}

function deltaMembers(struct: Struct): Lines {
  const { write, read, maxBits } = deltaOf(struct);
  const smooth = smoothFields(struct).map((field) => `{ word: ${field.offset}, bits: ${field.node.range.bits} }`);
  return [
    `smoothFields: [${smooth.join(", ")}],`,
    `maxDeltaBits: ${maxBits},`,
    ...method("writeDelta(writer, words, at, base, baseAt, audience, tuning, age)", write),
    ...method("readDelta(reader, words, at, audience, tuning, age)", read),
  ];
}

function entityMembers(struct: Struct, names: Names): Lines {
  const axes = [0, 1, 2].map((axis) => flatten(struct.fields).find((field) => field.axis === axis));
  const locate = axes.map((field, axis) => {
    const value = field ? numberOf(field.node, Place.START.plus(field.offset)) : "0";
    return `position[${Place.START.plus(axis).from("positionAt")}] = ${value};`;
  });
  const cellsOf = (...types: Node["type"][]): string =>
    `[${flatten(wireFields(struct))
      .flatMap(({ node, offset }) => (types.includes(node.type) ? [offset] : []))
      .join(", ")}]`;
  return [
    `motion: { linear: ${cellsOf("scaled", "float", "double")}, angles: ${cellsOf("angle")}, quaternions: ${cellsOf("quaternion")} },`,
    `wordsByAudience: [${[0, 1, 2].map((audience) => wordsUpTo(struct, audience)).join(", ")}],`,
    `axes: [${axes.map(Boolean).join(", ")}],`,
    ...method("locate(words, wordAt, position, positionAt)", locate),
    `createHandle: (host, id, cells, at) => new ${names.of(struct.desc, "$Handle")}(${names.of(struct.desc)}, host, id, cells, at),`,
    ...deltaMembers(struct),
    ...method("measureDelta(writer, words, at, base, baseAt, audience, tuning, age, fieldBits)", measureDelta(struct)),
  ];
}

const rateLimitMember = (limit: Limit | undefined): string =>
  `rateLimit: ${limit ? `{ perSecond: ${limit.perSecond}, burst: ${limit.burst} }` : "undefined"},`;

function roleParts({ struct, role }: Message, names: Names): { type: string; members: Lines } {
  const shapes = `${names.of(struct.desc)}, ${names.of(struct.desc, "$Init")}`;
  switch (role.kind) {
    case "entity":
      return { type: `EntityType<${shapes}>`, members: entityMembers(struct, names) };
    case "input": {
      const buttons = flatten(struct.fields).filter((field) => field.node.type === "bool");
      const buttonWords = `buttonWords: [${buttons.map((field) => field.offset).join(", ")}],`;
      return { type: `InputType<${shapes}>`, members: [buttonWords, ...deltaMembers(struct)] };
    }
    case "event":
      return {
        type: `EventType<${shapes}, "${role.sender}">`,
        members: [`reliable: ${role.reliable},`, `sender: "${role.sender}",`, rateLimitMember(role.rateLimit)],
      };
    case "request": {
      const desc = role.reply?.desc;
      return {
        type: `RequestType<${shapes}, ${desc ? `${names.of(desc)}, ${names.of(desc, "$Init")}` : "void, void"}>`,
        members: [`reply: ${desc ? names.of(desc, "$codec") : "undefined"},`, rateLimitMember(role.rateLimit)],
      };
    }
    default:
      return { type: `JoinOptionsType<${shapes}>`, members: [] };
  }
}

export function messageConstant(message: Message, names: Names): Lines {
  const { type, members } = roleParts(message, names);
  const identity = [`kind: "${message.role.kind}",`, `fingerprint: "${messageFingerprint(message)}",`];
  const head = `export const ${names.of(message.struct.desc)}: $.${type} =`;
  return block(head, [...identity, ...codecMembers(message.struct, names), ...members], "};");
}

export function replyConstant(struct: Struct, names: Names): Lines {
  const type = `$.Codec<${names.of(struct.desc)}, ${names.of(struct.desc, "$Init")}>`;
  return block(`export const ${names.of(struct.desc, "$codec")}: ${type} =`, codecMembers(struct, names), "};");
}
