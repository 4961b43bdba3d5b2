export const RANDOM_WORDS = 4;

/** MurmurHash3's step. It can be undone, so states that differ in one word never share a checksum. */
function mix(hash: number, word: number): number {
  const scattered = Math.imul(word, 0xcc9e2d51);
  const merged = hash ^ Math.imul((scattered << 15) | (scattered >>> 17), 0x1b873593);
  return (Math.imul((merged << 13) | (merged >>> 19), 5) + 0xe6546b64) | 0;
}

/** A saved world. Its buffers grow to the largest state that they have held, and are reused. */
export class Snapshot {
  /** The generator, each seat's status, and then each table. */
  words = new Int32Array(0);
  wordCount = 0;
  /** The custom state. */
  bytes = new Uint8Array(0);
  byteCount = 0;
  checksum = 0;

  get data(): Uint8Array {
    return this.bytes.slice(0, this.byteCount);
  }

  /** What the words held is lost. */
  resize(wordCount: number): Int32Array {
    if (this.words.length < wordCount) this.words = new Int32Array(Math.ceil(wordCount * 1.25));
    this.wordCount = wordCount;
    return this.words;
  }

  setData(bytes: Uint8Array): void {
    if (this.bytes.length < bytes.length) this.bytes = new Uint8Array(Math.ceil(bytes.length * 1.25));
    this.bytes.set(bytes);
    this.byteCount = bytes.length;
  }

  /** `dataChecksum`, where the game gives one, stands for the custom state's bytes. */
  seal(dataChecksum: number | undefined): void {
    const { words, bytes } = this;
    let hash = this.wordCount;
    for (let i = 0; i < this.wordCount; i++) hash = mix(hash, words[i]);
    if (dataChecksum === undefined) for (let i = 0; i < this.byteCount; i++) hash = mix(hash, bytes[i]);
    this.checksum = mix(hash, dataChecksum ?? this.byteCount);
  }
}
