import * as fc from "fast-check";
import { expect, test } from "vitest";
import { BitReader } from "../../src/runtime/bit-reader.ts";
import { loadString, requireUtf8, storeBytes, storeString } from "../../src/runtime/blobs.ts";

const strictDecoder = new TextDecoder("utf-8", { fatal: true });
const reader = new BitReader(new Uint8Array(8));

function decodes(bytes) {
  try {
    strictDecoder.decode(bytes);
    return true;
  } catch {
    return false;
  }
}

function accepts(bytes) {
  // Continuation bytes lie past the end, where a validator that overruns would find them.
  const words = new Int32Array(32).fill(0x80808080);
  words[0] = bytes.length;
  new Uint8Array(words.buffer).set(bytes, 4);
  requireUtf8(reader.open(0, 0), words, 0);
  return !reader.failed;
}

test("UTF-8 validation agrees with TextDecoder at every boundary of the encoding", () => {
  const followers = [0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0];
  const tails = [[], [0x80], [0x41], [0xbf, 0xbf], [0x80, 0xc0], [0x80, 0x80, 0x80]];
  const samples = Array.from({ length: 256 }, (_, lead) => [
    [lead],
    ...followers.flatMap((second) => tails.map((tail) => [lead, second, ...tail])),
  ]).flat();
  expect(samples.filter((bytes) => accepts(bytes) !== decodes(Uint8Array.from(bytes)))).toEqual([]);
});

test("UTF-8 validation agrees with TextDecoder on damaged text", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary", minLength: 1 }), fc.nat(), fc.nat(255), (text, at, byte) => {
      const bytes = new TextEncoder().encode(text);
      expect(accepts(bytes)).toBe(true);
      bytes[at % bytes.length] = byte;
      expect(accepts(bytes)).toBe(decodes(bytes));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("a string keeps the most whole characters that fit", () => {
  fc.assert(
    fc.property(
      fc.string({ unit: "binary", maxLength: 120, size: "max" }),
      fc.integer({ min: 1, max: 400 }),
      (text, maxBytes) => {
        const characters = [...text];
        while (Buffer.byteLength(characters.join("")) > maxBytes) characters.pop();
        const cells = new Float64Array(1 + Math.ceil(maxBytes / 4));
        storeString(cells, 0, text, maxBytes);
        expect(loadString(cells, 0)).toBe(characters.join(""));
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});

test("a leading byte-order mark is kept, and half a surrogate pair is replaced", () => {
  const cells = new Float64Array(4);
  storeString(cells, 0, "\ufeffa\ud83d", 12);
  expect(loadString(cells, 0)).toBe("\ufeffa\ufffd");
});

test("too many bytes are refused", () => {
  expect(() => storeBytes(new Float64Array(2), 0, new Uint8Array(5), 4, "Chest.stamp")).toThrow(
    "Chest.stamp holds at most 4 bytes (its max_bytes), but was given 5",
  );
});
