// Code that turns cells into words and back.
import { type Node, unitVectorsOf } from "../layout.ts";
import { type Lines, type Place, plus } from "./source.ts";
import { limitVectors } from "./values.ts";
import type { Pass } from "./walk.ts";

const TAU = 2 * Math.PI;

const cell = (place: Place): string => `cells[${place.from("at")}]`;
const word = (place: Place): string => `words[${place.from("wordAt")}]`;
const each = (node: Node, place: Place, line: (place: Place) => string): Lines =>
  Array.from({ length: node.cells }, (_, index) => line(place.plus(index)));

export const quantisePass: Pass = {
  leaf(node, place) {
    const [from, to] = [`cells, ${place.from("at")}`, `words, ${place.from("wordAt")}`];
    const value = `${cell(place)}!`;
    switch (node.type) {
      case "int":
        return [`${word(place)} = ${plus(value, -node.origin)};`];
      case "scaled": {
        const distance = node.origin === 0 ? value : `(${plus(value, -node.origin)})`;
        return [`${word(place)} = $.round((${distance} / ${node.extent}) * ${node.steps});`];
      }
      case "angle":
        return [`${word(place)} = $.round(${value} * ${2 ** node.range.bits / TAU}) & ${node.range.span};`];
      case "float":
        return [`${word(place)} = $.floatToWord(${value});`];
      case "double":
        return [`$.doubleToWords(${value}, ${to});`];
      case "string":
      case "bytes":
        return [`$.copyBlob(${from}, ${to});`];
      case "quaternion":
        return [`$.quantiseQuaternion(${from}, ${to}, ${node.steps});`];
      default:
        return each(node, place, (at) => `${word(at)} = ${cell(at)}!;`);
    }
  },
  selector: (place) => [`${word(place)} = ${cell(place)}!;`],
  selected: (place) => `${word(place)}!`,
  beforeStruct: (struct, place) => limitVectors(unitVectorsOf(struct), place),
};

/** The number that the words of a one-cell node stand for. */
export function numberOf(node: Node, place: Place): string {
  const value = `${word(place)}!`;
  switch (node.type) {
    case "int":
      return plus(node.range.low === 0 && node.range.bits === 32 ? `(${value} >>> 0)` : value, node.origin);
    case "scaled":
      return `$.saturate(${plus(`(${value} / ${node.steps}) * ${node.extent}`, node.origin)}, ${node.min}, ${node.max}, 0)`;
    case "angle":
      return `${value} * ${TAU / 2 ** node.range.bits}`;
    case "float":
      return `$.wordToFloat(${value})`;
    case "double":
      return `$.wordsToDouble(words, ${place.from("wordAt")})`;
    default:
      return value;
  }
}

export const dequantisePass: Pass = {
  leaf(node, place) {
    const [from, to] = [`words, ${place.from("wordAt")}`, `cells, ${place.from("at")}`];
    switch (node.type) {
      case "string":
      case "bytes":
        return [`$.copyBlob(${from}, ${to});`];
      case "quaternion":
        return [`$.dequantiseQuaternion(${from}, ${to}, ${node.steps});`];
      case "big":
      case "reference":
        return each(node, place, (at) => `${cell(at)} = ${word(at)}!;`);
      default:
        return [`${cell(place)} = ${numberOf(node, place)};`];
    }
  },
  selector: (place) => [`${cell(place)} = ${word(place)}!;`],
  selected: quantisePass.selected,
  // Limited again on arrival, since a client can send any words that are in range.
  afterStruct: quantisePass.beforeStruct,
};
