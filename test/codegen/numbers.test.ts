import { expect, test } from "vitest";
import { Chest, Note, Rarity, Stick, Unit, Upload } from "../../gen/fixture/schema.ts";
import { BitReader } from "../../src/runtime/bit-reader.ts";
import { BitWriter } from "../../src/runtime/bit-writer.ts";
import { decode, encode, fromWords, handleOf, newWords, sent, toWords, WORD_AT } from "./support/wire.ts";

test("zero and the ends of a symmetric range are exact", () => {
  expect(sent(Unit, { x: -1000, y: 0, z: 1000 })).toMatchObject({ x: -1000, y: 0, z: 1000 });
  expect(sent(Stick, { dx: -1, dz: -0.001 })).toMatchObject({ dx: -1, dz: 0 });
  expect(sent(Unit, { x: 1 }).x).toBeCloseTo(1.00711, 5);
});

test("a message's bits are its fields in order", () => {
  const words = toWords(Stick, { dx: 0, dz: -1, jump: true, serial: 0x1234 });
  const { bits, bytes } = encode((writer) => Stick.write(writer, words, WORD_AT, 0));
  expect([bits, ...bytes]).toEqual([33, 127, 0, 0x69, 0x24, 0]);
});

test("a write out of range saturates", () => {
  const unit = handleOf(Unit, { hp: 20 });
  unit.hp -= 30;
  unit.x = 1e9;
  unit.y = Number.NEGATIVE_INFINITY;
  unit.secret = 2 ** 40;
  expect([unit.hp, unit.x, unit.y, unit.secret]).toEqual([0, 1000, -1000, 4_294_967_295]);
  expect(sent(Chest, { gold: -1n, charge: -6, best: { id: 0 } })).toMatchObject({
    gold: 0n,
    charge: -5,
    best: { id: 1 },
  });
  expect(sent(Chest, { gold: 2n ** 64n, weight: Number.POSITIVE_INFINITY })).toMatchObject({
    gold: 18_446_744_073_709_551_615n,
    weight: Number.MAX_VALUE,
  });
  expect(sent(Note, { serial: 2 ** 32 }).serial).toBe(4_294_967_295);
});

test("an integer rounds to the nearest, and an angle wraps", () => {
  expect([2.4, 2.5].map((hp) => handleOf(Unit, { hp }).hp)).toEqual([2, 3]);
  expect([-Math.PI / 2, 2 * Math.PI - 0.001].map((lid) => sent(Chest, { lid }).lid)).toEqual([1.5 * Math.PI, 0]);
});

test("assigning NaN leaves a field as it was", () => {
  const unit = Object.assign(handleOf(Unit, { x: 5, hp: 7 }), { x: Number.NaN, hp: Number.NaN });
  expect([unit.x, unit.hp]).toEqual([5, 7]);
  const chest = handleOf(Chest, { weight: 2.5, lid: 1, best: { rarity: Rarity.RARE } });
  chest.weight = chest.lid = chest.rotation.w = chest.best.rarity = Number.NaN;
  expect([chest.weight, chest.lid, chest.rotation.w, chest.best.rarity]).toEqual([2.5, 1, 1, 5]);
});

test("NaN in a new value becomes the default", () => {
  const nan = Number.NaN;
  expect(sent(Stick, { dx: nan, dz: 1, serial: nan })).toEqual({ dx: 0, dz: 1, jump: false, serial: 0 });
  expect(handleOf(Chest, { charge: nan, best: { id: nan, gems: [nan] } }).$copy()).toMatchObject({
    charge: 0,
    best: { id: 1, gems: [0] },
  });
});

test("a long string is cut at a character boundary", () => {
  const cut = ["abcdefghi", "€€€", "abcde😀", "abcd😀"].map((label) => sent(Chest, { label }).label);
  expect(cut).toEqual(["abcdefgh", "€€", "abcde", "abcd😀"]);
});

test("a diagonal is no faster, and keeps its direction", () => {
  const near = (dx, dz) => ({ dx: expect.closeTo(dx, 2), dz: expect.closeTo(dz, 2) });
  expect(sent(Stick, { dx: 1, dz: 1 })).toMatchObject(near(Math.SQRT1_2, Math.SQRT1_2));
  expect(sent(Stick, { dx: 3, dz: -4 })).toMatchObject(near(0.6, -0.8));
  expect(sent(Stick, { dx: 0.3, dz: 0.4 })).toMatchObject(near(0.3, 0.4));
});

test("a diagonal that a client packs itself is shortened on arrival", () => {
  const words = newWords(Stick);
  expect(decode([254, 254, 0, 0, 0], (reader) => Stick.read(reader, words, WORD_AT, 0)).finished).toBe(true);
  expect(fromWords(Stick, words).dx).toBeCloseTo(Math.SQRT1_2, 12);
});

test("one of every type arrives", () => {
  const chest = {
    label: "né",
    items: [{ id: 5000, rarity: Rarity.CURSED, gems: [7, 0] }],
    best: { id: 1, rarity: Rarity.RARE, gems: [] },
    charge: -5,
    lock: { case: "code", value: 9999 },
    rotation: { x: 0, y: 1, z: 0, w: 0 },
    gold: 2n ** 63n + 1n,
    weight: 0.1,
    lid: Math.PI,
    stamp: Uint8Array.of(0, 255, 1),
    class: true,
    id: 9,
    constructor$: 3,
  };
  expect(sent(Chest, chest)).toEqual(chest);
});

test("a whole mebibyte of bytes arrives", () => {
  const data = new Uint8Array(2 ** 20).map((_, i) => i % 251);
  const writer = BitWriter.withCapacity(Math.ceil(Upload.maxBits / 8));
  Upload.write(writer, toWords(Upload, { data }), WORD_AT, 0);
  const [reader, words] = [new BitReader(writer.bytes).open(0, writer.align()), newWords(Upload)];
  Upload.read(reader, words, WORD_AT, 0);
  expect([reader.finished, Buffer.compare(fromWords(Upload, words).data, data)]).toEqual([true, 0]);
});
