// Code that writes a whole message's words as bits, and reads and validates them.
import { bitsFor, isRanged, type NodeOf, type Range } from "../layout.ts";
import { type Place, plus } from "./source.ts";
import type { Pass } from "./walk.ts";

export const word = (place: Place): string => `words[${place.from("at")}]`;

export const writeRanged = ({ low, bits }: Range, place: Place): string =>
  `writer.write(${plus(`${word(place)}!`, -low)}, ${bits});`;

/** Stores what `read` gives, checking it unless every value of its width is allowed. */
export function assignRanged({ low, span, bits }: Range, place: Place, read = `reader.read(${bits})`): string {
  return `${word(place)} = ${plus(span === 2 ** bits - 1 ? read : `reader.atMost(${read}, ${span})`, low)};`;
}

export const selectorRange = (max: number): Range => ({ low: 0, span: max, bits: bitsFor(max) });

/** Which part is largest, then the other three. */
export function quaternionRanges({ steps, bits }: NodeOf<"quaternion">): Range[] {
  const part = { low: -steps, span: 2 * steps, bits };
  return [selectorRange(3), part, part, part];
}

export const writePass: Pass = {
  leaf(node, place) {
    if (isRanged(node)) return node.maxBits === 0 ? [] : [writeRanged(node.range, place)];
    switch (node.type) {
      case "string":
      case "bytes":
        return [
          writeRanged(selectorRange(node.maxBytes), place),
          `writer.writeWords(words, ${place.plus(1).from("at")}, ${word(place)}! * 8);`,
        ];
      case "quaternion":
        return quaternionRanges(node).map((range, index) => writeRanged(range, place.plus(index)));
      case "reference":
        return [`writer.writeReference(words, ${place.from("at")});`];
      default:
        return [`writer.writeWords(words, ${place.from("at")}, ${node.maxBits});`];
    }
  },
  selector: (place, max) => [writeRanged(selectorRange(max), place)],
  selected: (place) => `${word(place)}!`,
};

export const readPass: Pass = {
  leaf(node, place) {
    if (isRanged(node)) return [assignRanged(node.range, place)];
    const target = `words, ${place.from("at")}`;
    switch (node.type) {
      case "string":
      case "bytes": {
        const read = `$.readBlob(reader, ${target}, ${node.minBits}, ${node.maxBytes});`;
        return node.type === "bytes" ? [read] : [read, `$.requireUtf8(reader, ${target});`];
      }
      case "quaternion":
        return quaternionRanges(node).map((range, index) => assignRanged(range, place.plus(index)));
      case "reference":
        return [`reader.readReference(${target});`];
      case "float":
        return [`${word(place)} = $.readFloat(reader);`];
      case "double":
        return [`$.readDouble(reader, ${target});`];
      default:
        return node.type === "big" && node.origin !== undefined
          ? [`$.readBig(reader, ${target}, ${node.maxBits}, ${node.min - node.origin}, ${node.max - node.origin});`]
          : [`reader.readWords(${target}, 64);`];
    }
  },
  selector: (place, max) => [assignRanged(selectorRange(max), place)],
  selected: writePass.selected,
};
