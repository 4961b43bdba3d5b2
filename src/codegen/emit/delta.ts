// Code that writes a state as its difference from a baseline. Each function gives the writer and the
// reader together, so that the two cannot drift apart. docs/wire-format.md describes the bits.
import { DIFFERENCE_ESCAPE, MAX_RICE_ORDER, MAX_SMOOTH_FIELDS } from "../../runtime/differences.ts";
import {
  type Field,
  flatten,
  isRanged,
  type Node,
  type NodeOf,
  type Range,
  type Struct,
  sumOf,
  wireFields,
} from "../layout.ts";
import { block, forEach, type Lines, Place, plus, when } from "./source.ts";
import { byAudience, walk } from "./walk.ts";
import { assignRanged, quaternionRanges, readPass, selectorRange, word, writePass, writeRanged } from "./whole.ts";

/** So many fields share one "any changed" bit. */
const FIELDS_PER_GROUP = 8;
/** Narrower numbers are cheaper whole than as a difference. */
const MIN_DIFFERENCE_BITS = 9;

export interface Both {
  readonly write: Lines;
  readonly read: Lines;
  /** `write` never writes more. */
  readonly maxBits: number;
}

type Side = "write" | "read";

/** Puts code around that which writes a field's value. */
type Around = (field: Field, write: Lines) => Lines;
const BARE: Around = (_field, write) => write;
const wrapped = (around: Around, field: Field, both: Both): Both => ({ ...both, write: around(field, both.write) });

const join = (parts: readonly Both[]): Both => ({
  write: parts.flatMap((part) => part.write),
  read: parts.flatMap((part) => part.read),
  maxBits: sumOf(parts, (part) => part.maxBits),
});

const base = (place: Place): string => `base[${place.from("baseAt")}]!`;

const differs = (place: Place, cells: number): string =>
  cells === 1
    ? `${word(place)} !== ${base(place)}`
    : `$.differs(words, ${place.from("at")}, base, ${place.from("baseAt")}, ${cells})`;

const zeroed = (place: Place, cells: number): string =>
  `words.fill(0, ${place.from("at")}, ${place.plus(cells).from("at")});`;

const flagged = (condition: string, { write, read, maxBits }: Both): Both => ({
  write: write.length > 0 ? when(`writer.writeFlag(${condition})`, write) : [`writer.writeFlag(${condition});`],
  read: when("reader.readFlag()", read),
  maxBits: 1 + maxBits,
});

/** The reader first clears the old value, so that unused words stay zero. */
const whole = (node: Node, place: Place): Both => ({
  write: walk(writePass, node, place),
  read: [...(node.minBits < node.maxBits ? [zeroed(place, node.cells)] : []), ...walk(readPass, node, place)],
  maxBits: node.maxBits,
});

function difference(range: Range, place: Place, order: string, maxOrder: number): Both {
  const read = `reader.readDifference(${plus(`${word(place)}!`, -range.low)}, ${range.bits}, ${order})`;
  return {
    write: [`writer.writeDifference(${word(place)}! - ${base(place)}, ${range.bits}, ${order});`],
    read: [assignRanged(range, place, read)],
    maxBits: Math.max(DIFFERENCE_ESCAPE + range.bits, 1 + maxOrder),
  };
}

function changedRange(range: Range, place: Place): Both {
  const order = Math.min(range.bits >> 1, 5);
  if (range.bits >= MIN_DIFFERENCE_BITS) return difference(range, place, String(order), order);
  return { write: [writeRanged(range, place)], read: [assignRanged(range, place)], maxBits: range.bits };
}

/** An optional or a oneof: whole if its case changed, and otherwise the delta of that case. */
function changedChoice(node: Node, place: Place, cases: readonly { node: Node; offset: number }[]): Both {
  const anew = whole(node, place);
  const deltas = cases.map((field) => changed(field.node, place.plus(field.offset)));
  const same = (side: Side): Lines =>
    deltas.flatMap((delta, index) => when(`${word(place)}! === ${index + 1}`, delta[side]));
  return {
    write: when(`writer.writeFlag(${differs(place, 1)})`, anew.write, same("write")),
    read: when("reader.readFlag()", anew.read, same("read")),
    maxBits: 1 + Math.max(anew.maxBits, ...deltas.map((delta) => delta.maxBits)),
  };
}

/** The length, then each kept element that changed after a count of those skipped, then new elements whole. */
function changedList(node: NodeOf<"list">, place: Place): Both {
  const { cells } = node.element;
  const i = place.index;
  const [kept, next, old] = [`${i}Kept`, `${i}Next`, `${i}Old`];
  const length = `${word(place)}!`;
  const element = place.element(cells);
  const delta = changed(node.element, element);
  const added = (pass: typeof writePass): Lines => forEach(place, length, walk(pass, node.element, element), kept);
  const first = place.plus(1).from("at");
  const range = selectorRange(node.maxCount);
  return {
    write: [
      writeRanged(range, place),
      `const ${kept} = ${length} < ${base(place)} ? ${length} : ${base(place)};`,
      `let ${next} = 0;`,
      ...forEach(place, kept, [
        `if (!(${differs(element, cells)})) continue;`,
        "writer.writeFlag(true);",
        `writer.writeCount(${i} - ${next});`,
        `${next} = ${i} + 1;`,
        ...delta.write,
      ]),
      "writer.writeFlag(false);",
      ...added(writePass),
    ],
    read: [
      `const ${old} = ${length};`,
      assignRanged(range, place),
      `const ${kept} = ${length} < ${old} ? ${length} : ${old};`,
      `words.fill(0, ${first} + ${kept} * ${cells}, ${first} + ${old} * ${cells});`,
      ...block(`for (let ${i} = 0; reader.readFlag(); ${i}++)`, [
        `${i} += reader.readCount();`,
        ...when(`${i} >= ${kept}`, ["reader.fail();", "break;"]),
        ...delta.read,
      ]),
      ...added(readPass),
    ],
    // A skipped element adds at most two bits to a count, which is less than a changed one takes.
    maxBits: range.bits + 1 + node.maxCount * Math.max(2 + delta.maxBits, node.element.maxBits),
  };
}

/** The code for a value that is known to differ from its baseline. */
function changed(node: Node, place: Place): Both {
  if (node.type === "bool") return { write: [], read: [`${word(place)} = ${word(place)}! ^ 1;`], maxBits: 0 };
  if (isRanged(node)) return changedRange(node.range, place);
  switch (node.type) {
    case "quaternion":
      return join(quaternionRanges(node).map((range, index) => changedRange(range, place.plus(index))));
    case "struct":
      return groups(flatten(node.struct.fields), place);
    case "optional":
      return changedChoice(node, place, [{ node: node.inner, offset: 1 }]);
    case "oneof":
      return changedChoice(node, place, node.cases);
    case "list":
      return changedList(node, place);
    default:
      return whole(node, place);
  }
}

function groups(fields: readonly Field[], place: Place, around = BARE): Both {
  const sent = fields.filter((field) => field.node.maxBits > 0);
  const test = (field: Field): string => differs(place.plus(field.offset), field.node.cells);
  const value = (field: Field): Both => wrapped(around, field, changed(field.node, place.plus(field.offset)));
  const parts: Both[] = [];
  for (let start = 0; start < sent.length; start += FIELDS_PER_GROUP) {
    const group = sent.slice(start, start + FIELDS_PER_GROUP);
    const members = join(group.map((field) => flagged(test(field), value(field))));
    parts.push(group.length === 1 ? members : flagged(group.map(test).join(" || "), members));
  }
  return join(parts);
}

/** The numbers that tend to change a little in every frame. Only public ones: a tuning goes to every client. */
export function smoothFields(struct: Struct): (Field & { node: { range: Range } })[] {
  const isSmooth = ({ node, axis, audience }: Field): boolean =>
    audience === 0 &&
    node.maxBits > 0 &&
    (node.type === "scaled" || node.type === "angle" || (node.type === "int" && axis !== undefined));
  return flatten(struct.fields).filter(isSmooth).slice(0, MAX_SMOOTH_FIELDS) as ReturnType<typeof smoothFields>;
}

export function deltaOf(struct: Struct, around = BARE): Both {
  const smooth = smoothFields(struct);
  const rest = flatten(wireFields(struct)).filter((field) => !smooth.some((other) => other.name === field.name));
  const differences = join(
    smooth.map((field, index) => {
      const order = `$.riceOrder(tuning, ${index}, age)`;
      return wrapped(
        around,
        field,
        difference(field.node.range, Place.START.plus(field.offset), order, MAX_RICE_ORDER),
      );
    }),
  );
  const side = (key: Side): Lines => [
    ...differences[key],
    ...byAudience(rest, (fields) => groups(fields, Place.START, around)[key]),
  ];
  const perAudience = [...Map.groupBy(rest, (field) => field.audience).values()];
  const maxBits = differences.maxBits + sumOf(perAudience, (fields) => groups(fields, Place.START).maxBits);
  return { write: side("write"), read: side("read"), maxBits };
}
