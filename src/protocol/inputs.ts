// The body of an upstream payload. It repeats the inputs that are not yet acked, so a loss costs nothing.
//
// | flag       | "send me a checksum"                                |
// | flag, then | the newest input's number (16), and the input whole |
// | each flag  | the input before, as a delta from the one after it  |
import type { BitReader } from "../runtime/bit-reader.ts";
import type { BitWriter } from "../runtime/bit-writer.ts";
import { Audience, type InputType } from "../runtime/schema.ts";
import { MAX_INPUT_BYTES } from "../runtime/sizes.ts";
import { expandNear, lowBits } from "./sequence.ts";

export const MAX_INPUTS_PER_PACKET = 32;
const MAX_SECTION_BITS = 2 * MAX_INPUT_BYTES * 8;
const NUMBER_BITS = 16;
/** A Rice order of 2 for every smooth field. */
const INPUT_TUNING = 0x77777777;

/** Makes the buttons that are down in the input at `from` down in the one at `to` as well. */
export function mergeButtons(type: InputType, words: Int32Array, from: number, to: number): void {
  for (let i = 0; i < type.buttonWords.length; i++)
    words[to + type.buttonWords[i]] |= words[from + type.buttonWords[i]];
}

/** The client's latest inputs, as words. */
export class InputHistory {
  newest: number;
  acked: number;
  readonly #type: InputType;
  readonly #words: Int32Array;

  constructor(type: InputType, firstNumber = 0) {
    this.newest = firstNumber - 1;
    this.acked = this.newest;
    this.#type = type;
    this.#words = new Int32Array(MAX_INPUTS_PER_PACKET * type.wordCount);
  }

  push(words: Int32Array): void {
    const at = this.#rowOf(++this.newest);
    for (let i = 0; i < this.#type.wordCount; i++) this.#words[at + i] = words[i];
  }

  write(writer: BitWriter): void {
    const type = this.#type;
    const endBit = writer.position + MAX_SECTION_BITS;
    writer.write(lowBits(this.newest, NUMBER_BITS), NUMBER_BITS);
    type.write(writer, this.#words, this.#rowOf(this.newest), Audience.Owner);
    for (let number = this.newest - 1; number > Math.max(this.acked, this.newest - MAX_INPUTS_PER_PACKET); number--) {
      const before = writer.position;
      writer.writeFlag(true);
      type.writeDelta(
        writer,
        this.#words,
        this.#rowOf(number),
        this.#words,
        this.#rowOf(number + 1),
        Audience.Owner,
        INPUT_TUNING,
        1,
      );
      if (writer.position <= endBit) continue;
      writer.position = before;
      break;
    }
    writer.writeFlag(false);
  }

  #rowOf(number: number): number {
    return (number & (MAX_INPUTS_PER_PACKET - 1)) * this.#type.wordCount;
  }
}

export function writeUpstreamBody(writer: BitWriter, wantsChecksum: boolean, inputs: InputHistory | undefined): void {
  writer.writeFlag(wantsChecksum);
  if (writer.writeFlag(inputs !== undefined && inputs.newest > inputs.acked)) inputs?.write(writer);
}

/** An upstream body that has been read and validated. */
export class UpstreamBody {
  wantsChecksum = false;
  inputCount = 0;
  newestInput = 0;
  /** One row for each input, newest first. */
  words = new Int32Array(0);

  /** `lastInput` is the newest input number seen before. */
  read(reader: BitReader, type: InputType | undefined, lastInput: number): void {
    this.wantsChecksum = reader.readFlag();
    this.inputCount = 0;
    if (!reader.readFlag()) return;
    if (!type) {
      reader.fail();
      return;
    }
    const size = type.wordCount;
    if (this.words.length < MAX_INPUTS_PER_PACKET * size) this.words = new Int32Array(MAX_INPUTS_PER_PACKET * size);
    const words = this.words;
    this.newestInput = expandNear(reader.read(NUMBER_BITS), NUMBER_BITS, lastInput);
    for (let i = 0; i < size; i++) words[i] = 0;
    type.read(reader, words, 0, Audience.Owner);
    for (this.inputCount = 1; reader.readFlag(); this.inputCount++) {
      if (this.inputCount === MAX_INPUTS_PER_PACKET) {
        reader.fail();
        return;
      }
      const at = this.inputCount * size;
      for (let i = 0; i < size; i++) words[at + i] = words[at - size + i];
      type.readDelta(reader, words, at, Audience.Owner, INPUT_TUNING, 1);
    }
  }
}
