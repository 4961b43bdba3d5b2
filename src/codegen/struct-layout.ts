// Lays out a message's fields, nested messages, lists and oneofs.
import { type DescField, type DescMessage, type DescOneof, isFieldSet } from "@bufbuild/protobuf";
import { Edition, FeatureSet_FieldPresence, FieldDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { getComments, getDeclarationString } from "@bufbuild/protoplugin";
import { checkProperties, propertyOf } from "./identifiers.ts";
import { bitsFor, type Field, type Node, SERVER_ONLY, type Struct, sumOf, unitVectorsOf } from "./layout.ts";
import type { FieldOptions, OptionReader } from "./options.ts";
import { displayName, type Problems, SchemaProblem } from "./problems.ts";
import { allowOnly, enumNode, quaternionNode, scalarNode } from "./scalar-layout.ts";

// A presence bit, a 16-bit index and a generation of up to 61 bits.
const MAX_REFERENCE_BITS = 78;

type Unplaced = Omit<Field, "offset"> & { readonly number: number };

function place(fields: readonly Unplaced[], firstOffset: number): Field[] {
  let next = firstOffset;
  return fields
    .toSorted((a, b) => a.audience - b.audience || a.number - b.number)
    .map(({ number: _number, ...field }) => {
      next += field.node.cells;
      return { ...field, offset: next - field.node.cells };
    });
}

/** Editions give every field presence by default. A presence bit is spent only where the field itself asks. */
const isOptional = ({ proto }: DescField): boolean =>
  proto.proto3Optional || proto.options?.features?.fieldPresence === FeatureSet_FieldPresence.EXPLICIT;

const commentOf = (desc: DescField | DescOneof): string | undefined => {
  const { leading, trailing } = getComments(desc);
  return (leading ?? trailing)?.trim();
};

export class StructLayouts {
  readonly #options: OptionReader;
  readonly #problems: Problems;
  readonly #done = new Map<DescMessage, Struct>();
  readonly #open = new Set<DescMessage>();

  constructor(options: OptionReader, problems: Problems) {
    this.#options = options;
    this.#problems = problems;
  }

  /** Every message laid out so far, each after those that it contains. */
  get all(): Struct[] {
    return [...this.#done.values()];
  }

  of(desc: DescMessage): Struct {
    const known = this.#done.get(desc);
    if (known) return known;
    if (desc.file.edition === Edition.EDITION_PROTO2) {
      throw new SchemaProblem(desc, 'is in a proto2 file. Start the file with syntax = "proto3"; or an edition.');
    }
    checkProperties(desc, this.#problems);
    this.#open.add(desc);
    const members = desc.members.map((member) =>
      this.#problems.attempt(() => (member.kind === "oneof" ? this.#oneof(member) : this.#field(member))),
    );
    this.#open.delete(desc);

    const fields = place(
      members.filter((member) => member !== undefined),
      0,
    );
    const sent = fields.filter((field) => field.audience < SERVER_ONLY);
    const struct: Struct = {
      desc,
      fields,
      cells: sumOf(fields, (field) => field.node.cells),
      minBits: sumOf(sent, (field) => (field.audience === 0 ? field.node.minBits : 0)),
      maxBits: sumOf(sent, (field) => field.node.maxBits),
    };
    this.#done.set(desc, struct);
    if (fields.length === members.length) this.#problems.attempt(() => checkUnitVectors(struct));
    return struct;
  }

  #isEntity(desc: DescMessage): boolean {
    return this.#options.ofMessage(desc).kind === "KIND_ENTITY";
  }

  #field(desc: DescField): Unplaced {
    const { audience = 1, ...options } = this.#options.ofField(desc);
    if (audience > 1 && !this.#isEntity(desc.parent)) {
      throw new SchemaProblem(desc, "only an entity's own fields have an audience. Set it on the entity's field.");
    }
    if (isFieldSet(desc.proto, FieldDescriptorProtoSchema.field.defaultValue)) {
      throw new SchemaProblem(desc, "a field's default is the value in its range nearest to zero. Remove the default.");
    }
    const node = this.#node(desc, options);
    if ((options.axis || options.unitVector) && (node.type === "list" || node.type === "optional" || desc.oneof)) {
      const option = options.axis ? "an axis" : "a part of a unit_vector";
      throw new SchemaProblem(desc, `${option} must always be there. Make it a plain field.`);
    }
    return {
      name: desc.name,
      property: propertyOf(desc),
      number: desc.number,
      node,
      audience: audience - 1,
      axis: options.axis ? options.axis - 1 : undefined,
      unitVector: options.unitVector,
      declaration: getDeclarationString(desc),
      comment: commentOf(desc),
    };
  }

  #oneof(desc: DescOneof): Unplaced | undefined {
    const members = desc.fields.flatMap((field) => this.#problems.attempt(() => this.#field(field)) ?? []);
    if (members.length < desc.fields.length) return undefined;
    const odd = members.findIndex((member) => member.audience !== members[0].audience);
    if (odd >= 0) throw new SchemaProblem(desc.fields[odd], `give every case of oneof ${desc.name} the same audience.`);
    const cases = place(members, 1);
    const minBits = bitsFor(cases.length);
    const maxBits = minBits + Math.max(...cases.map((field) => field.node.maxBits));
    return {
      ...members[0],
      name: desc.name,
      property: propertyOf(desc),
      number: Math.min(...members.map((member) => member.number)),
      node: { type: "oneof", cases, cells: 1 + sumOf(cases, (field) => field.node.cells), minBits, maxBits },
      declaration: `oneof ${desc.name}`,
      comment: commentOf(desc),
    };
  }

  #node(desc: DescField, options: FieldOptions): Node {
    if (desc.fieldKind === "map") {
      throw new SchemaProblem(
        desc,
        "a map has no fixed layout. Use a repeated message with a key field and max_count.",
      );
    }
    if (desc.fieldKind === "list") {
      const { maxCount, ...elementOptions } = options;
      if (!maxCount) throw new SchemaProblem(desc, "has no bound. Add one, as in [(tickwire.field) = {max_count: 8}].");
      const element = this.#value(desc, elementOptions);
      const minBits = bitsFor(maxCount);
      const sizes = { cells: 1 + maxCount * element.cells, minBits, maxBits: minBits + maxCount * element.maxBits };
      return { type: "list", element, maxCount, fieldName: displayName(desc), ...sizes };
    }
    const inner = this.#value(desc, options);
    // A reference can already be "no entity".
    if (!isOptional(desc) || inner.type === "reference") return inner;
    return { type: "optional", inner, cells: 1 + inner.cells, minBits: 1, maxBits: 1 + inner.maxBits };
  }

  #value(desc: DescField, options: FieldOptions): Node {
    if (desc.scalar !== undefined) return scalarNode(desc, desc.scalar, options);
    if (desc.enum) return enumNode(desc, desc.enum, options);
    const message = desc.message as DescMessage;
    if (message.typeName === "tickwire.Quaternion") return quaternionNode(desc, options);
    if (this.#isEntity(message)) {
      allowOnly(desc, options, "an entity reference", []);
      return { type: "reference", desc: message, cells: 2, minBits: 1, maxBits: MAX_REFERENCE_BITS };
    }
    allowOnly(desc, options, "a nested message", []);
    if (message.typeName.startsWith("google.protobuf.")) {
      throw new SchemaProblem(desc, `${message.typeName} has no fixed layout. Use a scalar or a message of your own.`);
    }
    if (this.#open.has(message)) {
      const remedy = `Make ${message.name} a KIND_ENTITY, so that this field is a reference, or keep the nodes in a list and link them by index`;
      throw new SchemaProblem(desc, `${message.name} contains itself, so it has no largest size. ${remedy}.`);
    }
    const struct = this.of(message);
    return { type: "struct", struct, cells: struct.cells, minBits: struct.minBits, maxBits: struct.maxBits };
  }
}

export const descOfField = (struct: Struct, field: Field): DescField | DescOneof | DescMessage =>
  struct.desc.members.find((desc) => desc.name === field.name.split(".")[0]) ?? struct.desc;

function checkUnitVectors(struct: Struct): void {
  for (const [first, ...rest] of unitVectorsOf(struct)) {
    const where = descOfField(struct, first);
    if (rest.length === 0) {
      throw new SchemaProblem(where, `no other field has unit_vector: "${first.unitVector}". Give its parts one name.`);
    }
    if (rest.some((field) => field.audience !== first.audience)) {
      throw new SchemaProblem(where, `give every part of unit_vector "${first.unitVector}" the same audience.`);
    }
  }
}
