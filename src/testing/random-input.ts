import { BitReader } from "../runtime/bit-reader.ts";
import { Audience, type InputType } from "../runtime/schema.ts";

/** A valid input of any schema, made by decoding random bits. */
export function randomInput(type: InputType, random: () => number): Readonly<unknown> {
  const bits = Uint8Array.from({ length: (type.maxBits >>> 3) + 1 }, () => random() * 256);
  const words = new Int32Array(type.wordCount);
  const cells = new Float64Array(type.cellCount);
  type.read(BitReader.overCopy(bits), words, 0, Audience.Owner);
  type.dequantise(words, 0, cells, 0);
  return type.load(cells, 0, { resolve: () => undefined }) as Readonly<unknown>;
}
