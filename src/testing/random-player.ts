import { BitReader } from "../runtime/bit-reader.ts";
import { Audience, type InputType } from "../runtime/schema.ts";
import type { Bot } from "./bots.ts";

const CHANGES_PER_SECOND = 2;

/** A bot for any game: it holds random controls, made by decoding random bits. */
export const randomPlayer =
  (type: InputType | undefined): Bot =>
  (room, random) => {
    if (!type) return () => {};
    const reader = new BitReader(new Uint8Array((type.maxBits >>> 3) + 16));
    const cells = new Float64Array(type.cellCount);
    let controls: unknown;
    return () => {
      if (controls === undefined || random() < CHANGES_PER_SECOND / room.tickRate) {
        const words = new Int32Array(type.wordCount);
        for (let i = 0; i < reader.bytes.length; i++) reader.bytes[i] = random() * 256;
        type.read(reader.open(0, reader.bytes.length - 12), words, 0, Audience.Owner);
        type.dequantise(words, 0, cells, 0);
        controls = type.load(cells, 0, { resolve: () => undefined });
      }
      room.update(controls as never);
    };
  };
