// The body of an upstream payload. It repeats the inputs that are not yet acked, so a loss costs nothing.
//
// | flag       | "send me a checksum"                                                                 |
// | flag, then | the newest input's number (16), flag "views follow", the input whole, its view (16)  |
// | each flag  | the input before, as a delta from the one after it, and its view likewise            |
import type { BitReader } from "../runtime/bit-reader.ts";
import type { BitWriter } from "../runtime/bit-writer.ts";
import { Audience, type InputType } from "../runtime/schema.ts";
import { MAX_INPUT_BYTES } from "../runtime/sizes.ts";
import { expandNear, expandUpTo, lowBits } from "./sequence.ts";

export const MAX_INPUTS_PER_PACKET = 32;
/** How many a client remembers, to apply them again. */
export const INPUT_HISTORY = 256;
const MAX_SECTION_BITS = 2 * MAX_INPUT_BYTES * 8;
const NUMBER_BITS = 16;
/** A Rice order of 2 for every smooth field. */
const INPUT_TUNING = 0x77777777;

// An input's view is the moment that was on the screen when it was made, in 64ths of a frame.
const VIEW_BITS = 16;
const VIEW_STEPS = 64;
const VIEW_ORDER = 6;
export const NO_VIEW = 0;

export const packView = (frame: number): number => lowBits(Math.round(frame * VIEW_STEPS), VIEW_BITS) || 1;

/** A client that extrapolates is a few frames past the newest. */
export const unpackView = (view: number, newestFrame: number): number =>
  expandUpTo(view, VIEW_BITS, (newestFrame + 32) * VIEW_STEPS) / VIEW_STEPS;

/** Makes the buttons that are down in the input at `from` down in the one at `to` as well. */
export function mergeButtons(type: InputType, words: Int32Array, from: number, to: number): void {
  for (let i = 0; i < type.buttonWords.length; i++)
    words[to + type.buttonWords[i]] |= words[from + type.buttonWords[i]];
}

/** The client's latest inputs. A row is an input's words, and then its view. */
export class InputHistory {
  newest = -1;
  acked = -1;
  readonly type: InputType;
  readonly words: Int32Array;

  constructor(type: InputType) {
    this.type = type;
    this.words = new Int32Array(INPUT_HISTORY * (type.wordCount + 1));
  }

  push(words: Int32Array, view: number = NO_VIEW): void {
    const at = this.rowOf(++this.newest);
    for (let i = 0; i < this.type.wordCount; i++) this.words[at + i] = words[i];
    this.words[at + this.type.wordCount] = view;
  }

  rowOf(number: number): number {
    return (number & (INPUT_HISTORY - 1)) * (this.type.wordCount + 1);
  }

  write(writer: BitWriter): void {
    const { type, words } = this;
    const size = type.wordCount;
    const endBit = writer.position + MAX_SECTION_BITS;
    let after = this.rowOf(this.newest);
    writer.write(lowBits(this.newest, NUMBER_BITS), NUMBER_BITS);
    const hasViews = writer.writeFlag(words[after + size] !== NO_VIEW);
    type.write(writer, words, after, Audience.Owner);
    if (hasViews) writer.write(words[after + size], VIEW_BITS);
    for (let number = this.newest - 1; number > Math.max(this.acked, this.newest - MAX_INPUTS_PER_PACKET); number--) {
      const start = writer.position;
      const at = this.rowOf(number);
      writer.writeFlag(true);
      type.writeDelta(writer, words, at, words, after, Audience.Owner, INPUT_TUNING, 1);
      if (hasViews) writer.writeDifference(words[at + size] - words[after + size], VIEW_BITS, VIEW_ORDER);
      after = at;
      if (writer.position <= endBit) continue;
      writer.position = start;
      break;
    }
    writer.writeFlag(false);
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
  /** One row for each input, newest first, laid out as in InputHistory. */
  words = new Int32Array(0);

  /** `lastInput` is the newest input number seen before. */
  read(reader: BitReader, type: InputType | undefined, lastInput: number): void {
    this.wantsChecksum = reader.readFlag();
    this.inputCount = 0;
    if (!reader.readFlag()) return;
    if (type) this.#readInputs(reader, type, lastInput);
    else reader.fail();
  }

  #readInputs(reader: BitReader, type: InputType, lastInput: number): void {
    const size = type.wordCount;
    const rowWords = size + 1;
    if (this.words.length < MAX_INPUTS_PER_PACKET * rowWords)
      this.words = new Int32Array(MAX_INPUTS_PER_PACKET * rowWords);
    const words = this.words;
    this.newestInput = expandNear(reader.read(NUMBER_BITS), NUMBER_BITS, lastInput);
    const hasViews = reader.readFlag();
    for (let i = 0; i < size; i++) words[i] = 0;
    type.read(reader, words, 0, Audience.Owner);
    words[size] = hasViews ? reader.read(VIEW_BITS) : NO_VIEW;
    for (this.inputCount = 1; reader.readFlag(); this.inputCount++) {
      if (this.inputCount === MAX_INPUTS_PER_PACKET) {
        reader.fail();
        return;
      }
      const at = this.inputCount * rowWords;
      for (let i = 0; i < rowWords; i++) words[at + i] = words[at - rowWords + i];
      type.readDelta(reader, words, at, Audience.Owner, INPUT_TUNING, 1);
      if (hasViews) words[at + size] = reader.readDifference(words[at + size], VIEW_BITS, VIEW_ORDER);
    }
  }
}
