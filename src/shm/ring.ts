// A queue of records between one producer thread and one consumer thread.
//
// | word 0  | words written, wrapping; the producer's |
// | word 32 | words read, wrapping; the consumer's    |
// | word 64 | records: a length, then that many words |

const WRITTEN = 0;
// 128 bytes apart, so that the two threads do not fight over a cache line.
const READ = 32;
const HEADER_WORDS = 64;
/** In place of a length: the record did not fit before the end, and is at the start. */
const WRAP = -1;

/** `capacityWords` must be a power of two, and at least twice the largest record. */
export const ringBytes = (capacityWords: number): number => (HEADER_WORDS + capacityWords) * 4;

/** Any thread may ask, and gets the answer of a moment ago. */
export function ringFill(memory: ArrayBufferLike): { usedBytes: number; capacityBytes: number } {
  const header = new Int32Array(memory, 0, HEADER_WORDS);
  const capacityBytes = memory.byteLength - HEADER_WORDS * 4;
  // In this order the difference is never negative.
  const read = Atomics.load(header, READ);
  const usedBytes = ((Atomics.load(header, WRITTEN) - read) >>> 0) * 4;
  return { usedBytes: Math.min(usedBytes, capacityBytes), capacityBytes };
}

abstract class RingEnd {
  /** Records are read and written in place, at the indexes that the ring gives. */
  readonly words: Int32Array;
  readonly bytes: Uint8Array;
  protected readonly header: Int32Array;

  constructor(memory: ArrayBufferLike) {
    this.header = new Int32Array(memory, 0, HEADER_WORDS);
    this.words = new Int32Array(memory, HEADER_WORDS * 4);
    this.bytes = new Uint8Array(memory, HEADER_WORDS * 4);
  }
}

export class RingWriter extends RingEnd {
  #written = Atomics.load(this.header, WRITTEN);
  #reservedEnd = this.#written;
  /** Can be stale, which only makes the ring look fuller. */
  #read = Atomics.load(this.header, READ);

  /** Gives the index of room for a record, or -1 if that would leave fewer than `keepFreeWords`. */
  reserve(lengthWords: number, keepFreeWords = 0): number {
    const capacity = this.words.length;
    const at = this.#written & (capacity - 1);
    const skipped = at + 1 + lengthWords > capacity ? capacity - at : 0;
    const end = (this.#written + skipped + 1 + lengthWords) | 0;
    if (((end - this.#read) | 0) + keepFreeWords > capacity) {
      this.#read = Atomics.load(this.header, READ);
      if (((end - this.#read) | 0) + keepFreeWords > capacity) return -1;
    }
    if (skipped > 0) this.words[at] = WRAP;
    const start = skipped > 0 ? 0 : at;
    this.words[start] = lengthWords;
    this.#reservedEnd = end;
    return start + 1;
  }

  /** Publishes the record that was last reserved, whole. */
  commit(): void {
    this.#written = this.#reservedEnd;
    Atomics.store(this.header, WRITTEN, this.#written);
  }
}

export class RingReader extends RingEnd {
  #read = Atomics.load(this.header, READ);
  /** Can be stale, which only makes the ring look emptier. */
  #written = this.#read;

  /** Gives the index of the oldest record, or -1. Its length is in the word before it. */
  peek(): number {
    if (this.#read === this.#written) {
      this.#written = Atomics.load(this.header, WRITTEN);
      if (this.#read === this.#written) return -1;
    }
    const at = this.#read & (this.words.length - 1);
    if (this.words[at] !== WRAP) return at + 1;
    this.#read = (this.#read + this.words.length - at) | 0;
    return 1;
  }

  /** Gives the record from `peek` back to the producer. */
  release(): void {
    this.#read = (this.#read + 1 + this.words[this.#read & (this.words.length - 1)]) | 0;
    Atomics.store(this.header, READ, this.#read);
  }
}
