// A message's fingerprint covers what it puts on the wire and what that means: names, order, ranges and
// audiences. Comments, declaration order, gaps in field numbers and server-only fields are left out.
import { createHash } from "node:crypto";
import { type Field, type Message, type Node, type Struct, wireFields } from "./layout.ts";

const hash = (value: unknown): string => createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);

function describeNode(node: Node): unknown {
  switch (node.type) {
    case "int":
    case "scaled":
    case "big":
      return [String(node.min), String(node.max), node.maxBits];
    case "enum":
      // A closed enum's default is whichever value is declared first.
      return [node.values[0], node.desc.values.map((value) => `${value.number}=${value.name}`).sort()];
    case "reference":
      return node.desc.name;
    case "struct":
      return describeStruct(node.struct);
    case "oneof":
      return describeFields(node.cases);
    case "optional":
      return [node.inner.type, describeNode(node.inner)];
    case "list":
      return [node.maxCount, node.element.type, describeNode(node.element)];
    default:
      return node.maxBits;
  }
}

const describeFields = (fields: readonly Field[]): unknown =>
  fields.map(({ name, audience, axis, unitVector, node }) => [
    name,
    audience,
    axis,
    // Which fields form a vector matters, and what the vector is called does not.
    unitVector && fields.findIndex((part) => part.unitVector === unitVector),
    node.type,
    describeNode(node),
  ]);

const describeStruct = (struct: Struct): unknown => describeFields(wireFields(struct));

export function messageFingerprint({ struct, role }: Message): string {
  const traits = role.kind === "event" ? [role.reliable, role.sender] : [];
  const reply = role.kind === "request" && role.reply ? describeStruct(role.reply) : null;
  return hash([struct.desc.name, role.kind, traits, describeStruct(struct), reply]);
}

export const schemaFingerprint = (messages: readonly Message[]): string =>
  hash(messages.map(messageFingerprint).sort());
