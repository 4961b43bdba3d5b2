// The model between descriptors and source text: what each field is, where it sits and what it costs.
import type { DescEnum, DescMessage } from "@bufbuild/protobuf";

interface Sized {
  readonly cells: number;
  readonly minBits: number;
  readonly maxBits: number;
}

/** One word in `low..low + span`, sent as `word - low`. Word 0 is always the field's default. */
export interface Range {
  readonly low: number;
  readonly span: number;
  readonly bits: number;
}

interface Bounds {
  readonly min: number;
  readonly max: number;
  /** The value nearest to zero, which word 0 stands for. */
  readonly origin: number;
}

export type RangedNode = Sized & { readonly range: Range } & (
    | { readonly type: "bool" }
    | { readonly type: "angle" }
    | { readonly type: "enum"; readonly desc: DescEnum; readonly values: readonly number[] }
    | ({ readonly type: "int" } & Bounds)
    /** The value is `origin + (word / steps) * extent`. */
    | ({ readonly type: "scaled"; readonly steps: number; readonly extent: number } & Bounds)
  );

export type Node =
  | RangedNode
  | (Sized &
      (
        | { readonly type: "float" | "double" }
        /** The words hold `value - origin`. With no range there is no origin, and all 64 bits are sent. */
        | { readonly type: "big"; readonly min: bigint; readonly max: bigint; readonly origin?: bigint }
        | { readonly type: "string" | "bytes"; readonly maxBytes: number; readonly fieldName: string }
        | { readonly type: "quaternion"; readonly bits: number; readonly steps: number }
        | { readonly type: "reference"; readonly desc: DescMessage }
        | { readonly type: "struct"; readonly struct: Struct }
        /** A presence cell, then the value. */
        | { readonly type: "optional"; readonly inner: Node }
        /** A length cell, then the elements. */
        | { readonly type: "list"; readonly element: Node; readonly maxCount: number; readonly fieldName: string }
        /** A cell for the case (0 for none), then every case's cells. */
        | { readonly type: "oneof"; readonly cases: readonly Field[] }
      ));

export type NodeOf<Type extends Node["type"]> = Node & { readonly type: Type };

/** The runtime's three audiences, and one more for fields that are never sent. */
export const SERVER_ONLY = 3;
export const AUDIENCE_NAMES = ["all", "team", "owner", "server"] as const;

export interface Field {
  readonly name: string;
  readonly property: string;
  readonly node: Node;
  /** In cells, from the start of the message or oneof. */
  readonly offset: number;
  readonly audience: number;
  /** 0, 1 or 2 for x, y or z. */
  readonly axis: number | undefined;
  readonly unitVector: string | undefined;
  readonly declaration: string;
  readonly comment: string | undefined;
}

export interface Struct extends Sized {
  readonly desc: DescMessage;
  /** By audience, then by field number. */
  readonly fields: readonly Field[];
}

export type Role =
  | { readonly kind: "input" | "entity" | "join-options" }
  | { readonly kind: "event"; readonly reliable: boolean; readonly sender: string; readonly rateLimit?: Limit }
  | { readonly kind: "request"; readonly reply: Struct | undefined; readonly rateLimit?: Limit };

export interface Limit {
  readonly perSecond: number;
  readonly burst: number;
}

/** A message with a kind. */
export interface Message {
  readonly struct: Struct;
  readonly role: Role;
}

export const isRanged = (node: Node): node is RangedNode => "range" in node;

export const bitsFor = (largest: number | bigint): number => (largest > 0 ? largest.toString(2).length : 0);

export const wireFields = (struct: Struct): Field[] => struct.fields.filter((field) => field.audience < SERVER_ONLY);

export const sumOf = <Item>(items: readonly Item[], size: (item: Item) => number): number =>
  items.reduce((total, item) => total + size(item), 0);

/** Replaces always-present nested messages by their fields, with offsets from the outermost message. */
export function flatten(fields: readonly Field[]): Field[] {
  return fields.flatMap((field) => {
    if (field.node.type !== "struct") return [field];
    return flatten(field.node.struct.fields).map((inner) => ({
      ...inner,
      name: `${field.name}.${inner.name}`,
      offset: field.offset + inner.offset,
      audience: field.audience,
    }));
  });
}

function childrenOf(node: Node): readonly Node[] {
  switch (node.type) {
    case "struct":
      return node.struct.fields.map((field) => field.node);
    case "oneof":
      return node.cases.map((field) => field.node);
    case "optional":
      return [node.inner];
    case "list":
      return [node.element];
    default:
      return [];
  }
}

export const descendantsOf = (node: Node): Node[] => [node, ...childrenOf(node).flatMap(descendantsOf)];

export function unitVectorsOf(struct: Struct): Field[][] {
  const members = struct.fields.filter((field) => field.unitVector !== undefined);
  return [...Map.groupBy(members, (field) => field.unitVector).values()];
}
