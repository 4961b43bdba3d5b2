import type { BitReader } from "../runtime/bit-reader.ts";
import type { BitWriter } from "../runtime/bit-writer.ts";

const LENGTH_BITS = 9;
export const MAX_TEXT_BYTES = (1 << LENGTH_BITS) - 1;

const scratch = new Uint8Array(MAX_TEXT_BYTES);

/** As UTF-8, cut at a character boundary if it is too long. The bytes last until the next call. */
export const encodeText = (text: string): Uint8Array =>
  scratch.subarray(0, new TextEncoder().encodeInto(text, scratch).written);

export function writeText(writer: BitWriter, text: string): void {
  const bytes = encodeText(text);
  writer.write(bytes.length, LENGTH_BITS);
  writer.writeBytes(bytes, 0, bytes.length);
}

export const decodeText = (bytes: Uint8Array, start: number, length: number): string =>
  new TextDecoder().decode(bytes.slice(start, start + length));

export function readText(reader: BitReader): string {
  const length = reader.read(LENGTH_BITS);
  return decodeText(reader.bytes, reader.skipBytes(length), length);
}
