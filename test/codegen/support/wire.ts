// Drives a generated codec. Rows have guards on both sides, so that a stray write shows.
import assert from "node:assert/strict";
import { BitReader } from "../../../src/runtime/bit-reader.ts";
import { BitWriter } from "../../../src/runtime/bit-writer.ts";

/** Cells and words start at different places, so that code that confuses the two fails. */
export const AT = 3;
export const WORD_AT = 5;
const GUARD = 0x5a5a5a5a;
const TAIL = 64;

export const NO_ENTITIES = { resolve: () => undefined };

export const newCells = (codec) => new Float64Array(AT + codec.cellCount + TAIL).fill(GUARD).fill(0, AT, -TAIL);
export const newWords = (codec) => new Int32Array(WORD_AT + codec.wordCount + TAIL).fill(GUARD).fill(0, WORD_AT, -TAIL);
export const wordsIn = (row) => row.slice(WORD_AT, -TAIL);

export function guarded(row) {
  // The cell just before an entity's is its "changed" flag.
  const head = row instanceof Int32Array ? WORD_AT : AT - 1;
  const isGuard = (value) => value === GUARD;
  assert(row.subarray(0, head).every(isGuard) && row.subarray(-TAIL).every(isGuard), "wrote outside the message");
  return row;
}

export function toCells(codec, value) {
  const cells = newCells(codec);
  codec.store(cells, AT, value);
  return guarded(cells);
}

export function toWords(codec, value) {
  const words = newWords(codec);
  codec.quantise(toCells(codec, value), AT, words, WORD_AT);
  return guarded(words);
}

export function fromWords(codec, words, host = NO_ENTITIES) {
  const cells = toCells(codec, undefined);
  codec.dequantise(words, WORD_AT, cells, AT);
  return codec.load(guarded(cells), AT, host);
}

const writer = BitWriter.withCapacity(16_384);
const reader = new BitReader(new Uint8Array(writer.bytes.length));

export function encode(write) {
  writer.position = 0;
  write(writer);
  const bits = writer.position;
  return { bits, bytes: writer.bytes.slice(0, writer.align()) };
}

/** Gives the reader after `read` has had the first `length` of `bytes`. */
export function decode(bytes, read, length = bytes.length) {
  reader.bytes.set(bytes);
  read(reader.open(0, length));
  return reader;
}

/** A value as its receiver gets it. */
export function sent(codec, value, audience = 2) {
  const { bytes } = encode((writer) => codec.write(writer, toWords(codec, value), WORD_AT, audience));
  const words = newWords(codec);
  assert(decode(bytes, (reader) => codec.read(reader, words, WORD_AT, audience)).finished);
  return fromWords(codec, words);
}

export const handleOf = (type, value, host = NO_ENTITIES, id = 65_536) =>
  type.createHandle(host, id, toCells(type, value), AT);
