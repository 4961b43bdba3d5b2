// Chooses what goes into one client's snapshot, and writes it.
import { Marks } from "../../protocol/marks.ts";
import {
  gapOrderFor,
  MAX_BASELINE_AGE,
  MAX_VIEW_SLOTS,
  maxGapBits,
  RecordKind,
  recordKindBits,
  SnapshotHeader,
  tuningBits,
  writeRecordKind,
} from "../../protocol/snapshots.ts";
import type { BitWriter } from "../../runtime/bit-writer.ts";
import { MAX_ENTITIES } from "../../runtime/entity.ts";
import type { EncodeCache } from "./encode-cache.ts";
import { PriorityHeap } from "./priority-heap.ts";
import { PacketKind, SlotState, type View } from "./view.ts";
import type { Viewer } from "./viewer.ts";
import type { World } from "./world.ts";

const FIRST = 1e30;
const UNCHOSEN = -1;
/** In a room with no view radius, the distance that stands in for it. */
const NOMINAL_RADIUS = 100;

export interface Allowance {
  bits: number;
  nowMs: number;
  /** For this long after it was sent, a state may still be acked, so others go before it. */
  inFlightMs: number;
  /** Whether the entity that has waited longest goes first, even before the avatar. */
  relievesStarved: boolean;
}

export class SnapshotBuilder {
  readonly header = new SnapshotHeader();
  /** Whether something is waiting and nothing but the avatar was chosen. */
  isStarving = false;

  readonly #cache: EncodeCache;
  readonly #heap = new PriorityHeap(MAX_VIEW_SLOTS);
  // By record.
  readonly #slots = new Int32Array(MAX_VIEW_SLOTS + 1);
  readonly #kinds = new Int8Array(MAX_VIEW_SLOTS);
  readonly #lengths = new Int32Array(MAX_VIEW_SLOTS);
  readonly #data = new Int32Array(MAX_VIEW_SLOTS);
  /** The types whose tuning has been counted, or written. */
  readonly #tunedTypes = new Marks(MAX_ENTITIES);

  constructor(cache: EncodeCache) {
    this.#cache = cache;
  }

  /** Settles the records, and the header's fields that describe them. False if the frame was overwritten meanwhile. */
  choose(world: World, viewer: Viewer, view: View, allowance: Allowance): boolean {
    const { header } = this;
    this.#cache.begin(world);
    const staleCount = view.gatherStale(world.changedAt, world.frame, this.#slots);
    header.frame = world.frame;
    header.usualAge = Math.min(Math.max(world.frame - view.ackedFrame, 1), MAX_BASELINE_AGE);
    header.recordCount = staleCount;
    header.hasEveryEntity = true;
    this.isStarving = false;

    this.#tunedTypes.clear();
    let bitsLeft = allowance.bits - header.maxBits - (staleCount > 0 ? maxGapBits(staleCount, view.slotCount) : 0);
    for (let record = 0; record < staleCount && bitsLeft >= 0; record++) bitsLeft -= this.#prepare(world, view, record);
    if (bitsLeft < 0 && staleCount > 0) this.#ration(world, viewer, view, allowance);
    header.isComplete = header.recordCount === staleCount;
    return !this.#cache.isTorn;
  }

  /** Writes what was chosen, and records it as packet `sequence`. */
  write(writer: BitWriter, world: World, view: View, sequence: number): void {
    const { header } = this;
    const { recordCount, usualAge } = header;
    const gapOrder = recordCount > 0 ? gapOrderFor(recordCount, view.slotCount) : 0;
    header.gapOrder = gapOrder;
    header.write(writer, view.ackedFrame);
    view.recordPacket(sequence, world.frame, header.isComplete ? PacketKind.Complete : PacketKind.Partial);

    this.#tunedTypes.clear();
    for (let record = 0, nextSlot = 0; record < recordCount; record++) {
      const slot = this.#slots[record];
      const kind = this.#kinds[record];
      const length = this.#lengths[record];
      writer.writeRice(slot - nextSlot, gapOrder);
      nextSlot = slot + 1;
      writeRecordKind(writer, kind, usualAge);
      if (kind > 0) {
        const typeId = world.typeIds[view.indexes[slot]];
        if (this.#tunedTypes.add(typeId))
          writer.write(world.tuners[typeId].tuning, tuningBits(world.layout.tables[typeId].type));
      } else if (view.states[slot] === SlotState.Unsent) {
        view.states[slot] = SlotState.Entering;
      }
      if (length <= 32) writer.write(this.#data[record], length);
      else writer.writeWords(this.#cache.arena, this.#data[record], length);
      view.recordSlot(slot);
    }
  }

  /** Encodes one record, and gives its bits apart from its slot number. */
  #prepare(world: World, view: View, record: number): number {
    const slot = this.#slots[record];
    const state = view.states[slot];
    let kind: number = state === SlotState.LeftView ? RecordKind.LeftView : RecordKind.Despawned;
    let length = 0;
    let extraBits = 0;
    if (state < SlotState.LeftView) {
      const age = state === SlotState.Held ? world.frame - view.baselines[slot] : 0;
      const entry = this.#cache.find(world, view.keys[slot], age < world.frames.count ? age | 0 : 0);
      kind = this.#cache.shapeOf(entry) & 63;
      length = this.#cache.shapeOf(entry) >>> 6;
      this.#data[record] = this.#cache.dataOf(entry);
      const typeId = world.typeIds[view.indexes[slot]];
      if (kind > 0 && this.#tunedTypes.add(typeId)) extraBits = tuningBits(world.layout.tables[typeId].type);
    }
    this.#kinds[record] = kind;
    this.#lengths[record] = length;
    return length + extraBits + recordKindBits(kind, this.header.usualAge);
  }

  /** Takes records by priority until one does not fit. Smaller ones do not jump the queue, so a large one cannot starve. */
  #ration(world: World, viewer: Viewer, view: View, allowance: Allowance): void {
    const { header } = this;
    const heap = this.#heap;
    const staleCount = header.recordCount;
    heap.size = 0;
    for (let record = 0; record < staleCount; record++) {
      this.#lengths[record] = UNCHOSEN;
      heap.append(record, this.#accumulate(world, viewer, view, this.#slots[record], allowance));
    }
    heap.order();

    this.#tunedTypes.clear();
    let bits = header.maxBits;
    let chosen = 0;
    this.isStarving = true;
    while (heap.size > 0) {
      const record = heap.pop();
      const slot = this.#slots[record];
      bits += this.#prepare(world, view, record);
      if (bits + maxGapBits(chosen + 1, view.slotCount) > allowance.bits) {
        this.#lengths[record] = UNCHOSEN;
        break;
      }
      chosen++;
      view.priorities[slot] = 0;
      view.rationedFrames[slot] = world.frame;
      view.rationedAtMs[slot] = allowance.nowMs;
      if (view.indexes[slot] + 1 !== viewer.avatar[0]) this.isStarving = false;
    }
    if (chosen === staleCount) this.isStarving = false;
    this.#keepChosen(view, staleCount);
  }

  /** An entity's priority grows with each snapshot that it waits: faster if it is important or near. */
  #accumulate(world: World, viewer: Viewer, view: View, slot: number, allowance: Allowance): number {
    const index = view.indexes[slot];
    const isInFlight =
      allowance.nowMs - view.rationedAtMs[slot] < allowance.inFlightMs &&
      (view.states[slot] >= SlotState.LeftView ||
        ((view.rationedFrames[slot] - world.changedAt[view.keys[slot]]) | 0) >= 0);
    if (isInFlight) return 0;
    if (view.states[slot] >= SlotState.LeftView) return FIRST / 2;
    if (index + 1 === viewer.avatar[0]) return allowance.relievesStarved ? 0 : FIRST;

    const radius = Number.isFinite(world.radius) ? world.radius : NOMINAL_RADIUS;
    const isPositioned = world.layout.tables[world.typeIds[index]].isPositioned;
    const distance = isPositioned ? Math.sqrt(world.distanceSquared(index, viewer.position)) / radius : 0;
    // From 1.1 at the viewpoint to 0.16 at the radius, and never below 0.1. A viewer with no position finds all alike.
    view.priorities[slot] += world.importance[index] * (0.1 + (1 / (1 + 3 * distance) ** 2 || 0));
    return view.priorities[slot];
  }

  #keepChosen(view: View, staleCount: number): void {
    let kept = 0;
    for (let record = 0; record < staleCount; record++) {
      if (this.#lengths[record] === UNCHOSEN) {
        if (view.states[this.#slots[record]] < SlotState.Held) this.header.hasEveryEntity = false;
        continue;
      }
      this.#slots[kept] = this.#slots[record];
      this.#kinds[kept] = this.#kinds[record];
      this.#lengths[kept] = this.#lengths[record];
      this.#data[kept++] = this.#data[record];
    }
    this.header.recordCount = kept;
  }
}
