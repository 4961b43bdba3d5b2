// An update's bits depend only on the entity, the audience and the baseline's age. So each is encoded
// once in a frame, and copied for every client that needs it.
import { Identity, RecordKind } from "../../protocol/snapshots.ts";
import { BitWriter } from "../../runtime/bit-writer.ts";
import { MAX_ENTITY_BYTES } from "../../runtime/sizes.ts";
import { SendCounter } from "../counters.ts";
import { EntityRow } from "../frames.ts";
import { audienceInKey, indexInKey } from "./change-log.ts";
import type { World } from "./world.ts";

// The table is direct-mapped: a collision only costs another encoding.
const ENTRIES = 2 ** 15;
const ENTRY_WORDS = 4;
/** Spreads the ages of one entity over the table, and keeps neighbouring entities of one age together. */
const AGE_STRIDE = 5209;
const EPOCH = 0;
const TAG = 1;
/** The length in bits, times 64, plus the age that was really used: 0 if it had to be sent whole. */
const SHAPE = 2;
/** The bits themselves if they fit one word, as most deltas do; otherwise their place in `arena`. */
const DATA = 3;

const MAX_ARENA_WORDS = 2 ** 20;

export const ageIn = (shape: number): number => shape & 63;
export const bitsIn = (shape: number): number => shape >>> 6;

export class EncodeCache {
  readonly entries = new Int32Array(ENTRIES * ENTRY_WORDS);
  arena = new Int32Array(4096);
  /** Set if the frame being sent was overwritten. Nothing encoded since `begin` may then be sent. */
  isTorn = false;

  readonly #writer = BitWriter.withCapacity(2 * MAX_ENTITY_BYTES);
  readonly #identity = new Identity();
  readonly #counters: Float64Array;
  #world: World | undefined;
  #scans = 0;
  #epoch = 0;
  #arenaEnd = 0;

  constructor(counters: Float64Array) {
    this.#counters = counters;
  }

  /** Call before each snapshot. Entries last for as long as the calls are for one scan of one world. */
  begin(world: World): void {
    if (world === this.#world && world.scans === this.#scans && this.#arenaEnd < MAX_ARENA_WORDS && !this.isTorn)
      return;
    this.#world = world;
    this.#scans = world.scans;
    this.#arenaEnd = 0;
    this.isTorn = false;
    this.#epoch = (this.#epoch + 1) | 0;
    if (this.#epoch !== 0) return;
    this.entries.fill(0);
    this.#epoch = 1;
  }

  /** Gives an entry for `shapeOf` and `dataOf`, good until the next call. An age of 0 asks for the whole entity. */
  find(world: World, key: number, ageFrames: number): number {
    const entry =
      ((indexInKey(key) + (ageFrames + audienceInKey(key) * 64) * AGE_STRIDE) & (ENTRIES - 1)) * ENTRY_WORDS;
    const tag = key * 64 + ageFrames;
    if (this.entries[entry + TAG] !== tag || this.entries[entry + EPOCH] !== this.#epoch)
      this.#encode(world, key, ageFrames, entry);
    return entry;
  }

  shapeOf(entry: number): number {
    return this.entries[entry + SHAPE];
  }

  dataOf(entry: number): number {
    return this.entries[entry + DATA];
  }

  #encode(world: World, key: number, ageFrames: number, entry: number): void {
    const { frames, stamp } = world;
    const audience = audienceInKey(key);
    const index = indexInKey(key);
    const typeId = world.typeIds[index];
    const { type, firstWord, firstIndex, rowWords } = world.layout.tables[typeId];
    const valuesAt = firstWord + (index - firstIndex) * rowWords + EntityRow.values;
    const at = frames.startOf(stamp) + valuesAt;
    const writer = this.#writer;
    let age = ageFrames;
    this.#counters[SendCounter.encodes]++;

    // Tick never waits for this thread, so each frame's stamp is checked after its words have been read.
    if (age > 0) {
      world.encodedAges |= 1 << age;
      const baseAt = frames.startOf((stamp - age) | 0) + valuesAt;
      writer.position = 0;
      type.writeDelta(writer, frames.words, at, frames.words, baseAt, audience, world.tuners[typeId].tuning, age);
      world.tuners[typeId].observe(frames.words, at, baseAt, age);
      if (writer.position > type.maxBits + 32 || !frames.holds((stamp - age) | 0)) age = RecordKind.Whole;
    }
    if (age === RecordKind.Whole) {
      const identity = this.#identity;
      identity.typeId = typeId;
      identity.audience = audience;
      identity.index = index;
      identity.generation = world.generations[index];
      writer.position = 0;
      identity.write(writer);
      type.write(writer, frames.words, at, audience);
      // A delta needs no second check: frames are overwritten oldest first, and its baseline is older.
      if (!frames.holds(stamp)) {
        this.isTorn = true;
        writer.position = 0;
      }
    }
    this.entries[entry + EPOCH] = this.#epoch;
    this.entries[entry + TAG] = key * 64 + ageFrames;
    this.entries[entry + SHAPE] = writer.position * 64 + age;
    this.entries[entry + DATA] = writer.position <= 32 ? writer.words[0] : this.#keep(writer);
  }

  #keep(writer: BitWriter): number {
    const start = this.#arenaEnd;
    const count = (writer.position + 31) >>> 5;
    this.#arenaEnd += count;
    if (this.#arenaEnd > this.arena.length) {
      const larger = new Int32Array(this.arena.length * 2);
      larger.set(this.arena);
      this.arena = larger;
    }
    for (let i = 0; i < count; i++) this.arena[start + i] = writer.words[i];
    return start;
  }
}
