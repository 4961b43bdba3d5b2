import * as fc from "fast-check";
import { expect, test } from "vitest";
import { BitReader } from "../../src/runtime/bit-reader.ts";
import { BitWriter, countBits } from "../../src/runtime/bit-writer.ts";
import { differenceBits, riceOrder, zigzag } from "../../src/runtime/differences.ts";

const RUNS = { seed: 1, numRuns: 300 };
const between = (min, max) => fc.integer({ min, max });
const lowBits = (value, bits) => Number(BigInt.asUintN(bits, BigInt(value))) | 0;

// A code is how to write it, how to read it, what must come back and, if it is fixed, its size.
const plain = fc.tuple(fc.integer(), fc.oneof(between(0, 32), fc.constantFrom(0, 32))).map(([value, bits]) => ({
  write: (writer) => writer.write(value, bits),
  read: (reader) => reader.read(bits),
  value: lowBits(value, bits),
  bits,
}));
const wide = fc.tuple(fc.integer(), fc.integer(), between(0, 64)).map(([low, high, bits]) => ({
  write: (writer) => writer.writeWide(low, high, bits),
  read: (reader) => [reader.read(Math.min(bits, 32)), reader.read(Math.max(bits - 32, 0))],
  value: [lowBits(low, Math.min(bits, 32)), lowBits(high, Math.max(bits - 32, 0))],
  bits,
}));
const flag = fc.boolean().map((value) => ({
  write: (writer) => writer.writeFlag(value),
  read: (reader) => reader.readFlag(),
  value,
  bits: 1,
}));
const count = fc.oneof(between(0, 20), between(0, 2 ** 31 - 2)).map((value) => ({
  write: (writer) => writer.writeCount(value),
  read: (reader) => reader.readCount(),
  value,
  bits: countBits(value),
}));
const rice = fc.tuple(between(0, 100), between(0, 24), fc.nat()).map(([zeros, order, rest]) => {
  const value = zeros * 2 ** order + (rest % 2 ** order);
  return {
    write: (writer) => writer.writeRice(value, order),
    read: (reader) => reader.readRice(order),
    value,
    bits: zeros + 1 + order,
  };
});
const order = fc
  .tuple(between(0, 15), fc.oneof(between(1, 64), between(1, 2 ** 31)))
  .map(([t, age]) => riceOrder(t, 0, age));
const difference = fc
  .tuple(fc.integer(), fc.oneof(between(-40, 40), fc.integer()), between(1, 32), order)
  .map(([start, change, bits, order]) => {
    const [base, value] = [lowBits(start, bits), lowBits(start + change, bits)];
    return {
      write: (writer) => writer.writeDifference(value - base, bits, order),
      read: (reader) => reader.readDifference(base, bits, order),
      value,
      bits: differenceBits(zigzag(value - base, bits), bits, order),
    };
  });
const words = fc.tuple(fc.int32Array({ minLength: 4, maxLength: 4 }), between(0, 128)).map(([source, bits]) => ({
  write: (writer) => writer.writeWords(source, 0, bits),
  read(reader) {
    const target = new Int32Array(4);
    reader.readWords(target, 0, bits);
    return [...target];
  },
  value: [...source].map((word, i) => lowBits(word, Math.min(Math.max(bits - 32 * i, 0), 32))),
  bits,
}));
const bytes = fc.uint8Array({ maxLength: 9 }).map((source) => ({
  write: (writer) => writer.writeBytes(source, 0, source.length),
  read(reader) {
    const start = reader.skipBytes(source.length);
    return [...reader.bytes.subarray(start, start + source.length)];
  },
  value: [...source],
}));
const reference = fc.oneof(fc.constant([0, 0]), fc.tuple(between(1, 65_535), between(1, 2 ** 31 - 1))).map((value) => ({
  write: (writer) => writer.writeReference(Int32Array.from(value), 0),
  read(reader) {
    const target = Int32Array.of(7, 7);
    reader.readReference(target, 0);
    return [...target];
  },
  value: [...value],
}));
const codes = fc.array(fc.oneof(plain, wide, flag, count, rice, difference, words, bytes, reference), {
  maxLength: 20,
});

/** Storage is reused between packets, so it never starts clean. */
const dirtyWriter = () => new BitWriter(new Uint8Array(1024).fill(0xa5));

function written(codes, writer = dirtyWriter()) {
  for (const code of codes) code.write(writer);
  return writer.bytes.slice(0, writer.align());
}

function readerOf(bytes, filler = 0xff, start = 3) {
  const storage = new Uint8Array(1024).fill(filler);
  storage.set(bytes, start);
  return new BitReader(storage).open(start, bytes.length);
}

test("bits go least significant first, and the padding is zeros", () => {
  const writer = dirtyWriter();
  writer.write(0b101, 3);
  writer.writeCount(4); // 001, then 01 from its low end
  writer.writeRice(9, 2); // 001, then 01 from its low end
  expect([...written([], writer)]).toEqual([0b01_100_101, 0b000_01_100]);
});

test("any run of codes reads back, at the size that its cost function gives", () => {
  fc.assert(
    fc.property(codes, between(0, 255), between(0, 7), (codes, filler, start) => {
      const reader = readerOf(written(codes), filler, start);
      for (const code of codes) {
        const before = reader.position;
        expect(code.read(reader)).toEqual(code.value);
        if (code.bits !== undefined) expect(reader.position - before).toBe(code.bits);
      }
      expect(reader.finished).toBe(true);
    }),
    RUNS,
  );
});

test("rewinding leaves no trace of what was taken back", () => {
  fc.assert(
    fc.property(codes, codes, codes, (kept, dropped, added) => {
      const writer = dirtyWriter();
      for (const code of kept) code.write(writer);
      const mark = writer.position;
      for (const code of dropped) code.write(writer);
      writer.position = mark;
      expect(written(added, writer)).toEqual(written([...kept, ...added], BitWriter.withCapacity(1000)));
    }),
    RUNS,
  );
});

test("a run that is cut short fails, though the rest of it is still in storage", () => {
  fc.assert(
    fc.property(codes, fc.nat(), (codes, cut) => {
      const bytes = written(codes);
      fc.pre(bytes.length > 0);
      const reader = readerOf(bytes).open(3, cut % bytes.length);
      for (const code of codes) code.read(reader);
      expect([reader.failed, reader.finished, reader.position]).toEqual([true, false, reader.end]);
    }),
    RUNS,
  );
});

test("a read past the end gives 0, and opening again clears the failure", () => {
  const reads = [(r) => r.read(9), (r) => r.readCount(), (r) => r.readRice(4), (r) => r.skipBytes(2)];
  for (const read of reads) {
    const reader = readerOf([0x80]);
    expect([read(reader), reader.failed]).toEqual([0, true]);
    expect([reader.open(3, 1).read(8), reader.finished]).toEqual([0x80, true]);
  }
});

test("endless zeros fail a count and a Rice code", () => {
  for (const read of [(r) => r.readCount(), (r) => r.readRice(0)]) {
    const reader = readerOf(new Uint8Array(100), 0);
    expect([read(reader), reader.failed]).toEqual([0, true]);
  }
});

test("a whole unread byte is not padding", () => {
  const reader = readerOf([1, 2]);
  reader.read(8);
  expect(reader.finished).toBe(false);
});

test("readAtMost compares without sign", () => {
  const reader = readerOf([255, 255, 255, 255]);
  expect([reader.readAtMost(32, 2 ** 32 - 1), reader.failed]).toEqual([-1, false]);
  expect([reader.open(3, 4).readAtMost(32, 2 ** 32 - 2), reader.failed]).toEqual([0, true]);
});

test("a reference that the filter refuses is one zero bit", () => {
  const writer = dirtyWriter();
  writer.referenceFilter = { reveals: (index, generation) => index === 4 && generation === 1 };
  writer.writeReference(Int32Array.of(5, 2), 0);
  writer.writeReference(Int32Array.of(5, 1), 0);
  expect([...written([], writer)]).toEqual([0b100_1_0, 0, 0b100]);
});

test("a writer holds all the bytes that it was made for", () => {
  for (let capacity = 1; capacity <= 9; capacity++) {
    const writer = BitWriter.withCapacity(capacity);
    for (let i = 0; i < capacity; i++) writer.write(200, 8);
    expect([...written([], writer)]).toEqual(Array(capacity).fill(200));
  }
});
