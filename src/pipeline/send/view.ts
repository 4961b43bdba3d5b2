// What one client holds: a slot for each entity in view. Its size follows what is seen, not the room.
import { historySlot, SENT_HISTORY } from "../../protocol/link/outbound-link.ts";
import { expandUpTo } from "../../protocol/sequence.ts";

export const SlotState = { Free: 0, Unsent: 1, Entering: 2, Held: 3, LeftView: 4, Despawned: 5 } as const;

const INITIAL_SLOTS = 32;
/** The baseline of a slot that must be sent whatever has changed. */
const NO_BASELINE = Number.NEGATIVE_INFINITY;

// A row of the sent history: the frame's low bits, what the packet was, then a bit for each slot in it.
const FRAME = 0;
const KIND = 1;
const MASK = 2;
export const PacketKind = { NoSnapshot: 0, Partial: 1, Complete: 2 } as const;

export class View {
  /** No slot from here on is in use. */
  slotCount = 0;
  /** The newest frame of which the client has acked any snapshot, and a complete one. */
  ackedFrame = -1;
  ackedCompleteFrame = -1;

  // By slot. These are replaced when the view grows.
  /** `audience * world.capacity + entity index`: where the world says when this last changed. */
  keys = new Int32Array(INITIAL_SLOTS);
  /** The newest frame whose state the client is known to hold. */
  baselines = new Float64Array(INITIAL_SLOTS);
  states = new Uint8Array(INITIAL_SLOTS);
  indexes = new Uint16Array(INITIAL_SLOTS);
  generations = new Int32Array(INITIAL_SLOTS);
  /** Low bits of the frame in which the slot began to enter or leave. Acks of earlier frames mean an earlier stay. */
  epochs = new Int32Array(INITIAL_SLOTS);
  /** Low bits of the last frame in which the slot was found out of date. */
  staleAt = new Int32Array(INITIAL_SLOTS);
  // Kept up only while there is more to send than fits.
  priorities = new Float32Array(INITIAL_SLOTS);
  rationedFrames = new Int32Array(INITIAL_SLOTS);
  rationedAtMs = new Float64Array(INITIAL_SLOTS);

  /** The key of a free slot: it never changes. */
  readonly #idleKey: number;
  #rowWords = MASK + INITIAL_SLOTS / 32;
  #history = new Int32Array(SENT_HISTORY * this.#rowWords);
  #firstFree = 0;
  #gatheredFrame = -1;

  constructor(worldCapacity: number) {
    this.#idleKey = worldCapacity * 3;
  }

  add(index: number, generation: number, key: number, frame: number): void {
    let slot = this.#firstFree;
    while (slot < this.slotCount && this.states[slot] !== SlotState.Free) slot++;
    if (slot === this.keys.length) this.#grow();
    this.#firstFree = slot + 1;
    this.slotCount = Math.max(this.slotCount, slot + 1);
    this.indexes[slot] = index;
    this.generations[slot] = generation;
    this.keys[slot] = key;
    this.#begin(slot, SlotState.Unsent, frame);
  }

  /** Voids the baseline, so that the entity is sent whole. */
  restart(slot: number, key: number, frame: number): void {
    this.keys[slot] = key;
    if (this.states[slot] !== SlotState.Unsent) this.#begin(slot, SlotState.Entering, frame);
  }

  leave(slot: number, state: number, frame: number): void {
    if (this.states[slot] === SlotState.Unsent) this.#free(slot);
    else this.#begin(slot, state, frame);
  }

  /** Whether the entity is in view, or was until it was despawned in this frame. */
  holds(index: number, generation: number, frame: number): boolean {
    for (let slot = 0; slot < this.slotCount; slot++) {
      if (this.indexes[slot] !== index || this.generations[slot] !== generation || this.states[slot] === SlotState.Free)
        continue;
      const state = this.states[slot];
      return state < SlotState.LeftView || (state === SlotState.Despawned && this.epochs[slot] === (frame | 0));
    }
    return false;
  }

  /**
   * Lists the slots that the client may not have the present state of, and gives their number. That is
   * decided by when an entity changed, never by its value: the client may hold a state in between.
   */
  gatherStale(changedAt: Float64Array, frame: number, stale: Int32Array): number {
    const { keys, baselines, staleAt, slotCount } = this;
    let count = 0;
    // No branch on staleness: it would be mispredicted for every moving entity.
    for (let slot = 0; slot < slotCount; slot++) {
      stale[count] = slot;
      count += +(changedAt[keys[slot]] > baselines[slot]);
    }
    // A slot that was up to date last time has that frame as its baseline, however long it had rested.
    const previous = this.#gatheredFrame;
    for (let i = 0; i < count; i++) {
      const slot = stale[i];
      if (staleAt[slot] !== (previous | 0) && baselines[slot] !== NO_BASELINE) baselines[slot] = previous;
      staleAt[slot] = frame;
    }
    this.#gatheredFrame = frame;
    return count;
  }

  /** Every payload must be recorded, or its ack would be read against an older packet's. */
  recordOtherPacket(sequence: number): void {
    this.#history[historySlot(sequence) * this.#rowWords + KIND] = PacketKind.NoSnapshot;
  }

  recordSnapshot(sequence: number, frame: number, kind: number, slots: Int32Array, count: number): void {
    const history = this.#history;
    const rowWords = this.#rowWords;
    const at = historySlot(sequence) * rowWords;
    history[at + FRAME] = frame;
    history[at + KIND] = kind;
    for (let word = MASK; word < rowWords; word++) history[at + word] = 0;
    for (let i = 0; i < count; i++) history[at + MASK + (slots[i] >>> 5)] |= 1 << slots[i];
  }

  packetAcked(sequence: number): void {
    const history = this.#history;
    const at = historySlot(sequence) * this.#rowWords;
    if (history[at + KIND] === PacketKind.NoSnapshot) return;
    const frame = expandUpTo(history[at + FRAME], 32, this.#gatheredFrame);
    if (frame > this.ackedFrame) this.ackedFrame = frame;
    if (history[at + KIND] === PacketKind.Complete && frame > this.ackedCompleteFrame) this.ackedCompleteFrame = frame;

    const { baselines } = this;
    for (let word = MASK; word < this.#rowWords; word++) {
      for (let rest = history[at + word]; rest !== 0; rest &= rest - 1) {
        const slot = (word - MASK) * 32 + 31 - Math.clz32(rest & -rest);
        if (baselines[slot] === NO_BASELINE) this.#settle(slot, frame);
        else if (frame > baselines[slot]) baselines[slot] = frame;
      }
    }
  }

  #settle(slot: number, frame: number): void {
    if (((frame - this.epochs[slot]) | 0) < 0) return;
    if (this.states[slot] >= SlotState.LeftView) {
      this.#free(slot);
    } else {
      this.states[slot] = SlotState.Held;
      this.baselines[slot] = frame;
    }
  }

  #begin(slot: number, state: number, frame: number): void {
    this.states[slot] = state;
    this.baselines[slot] = NO_BASELINE;
    this.epochs[slot] = frame;
    this.priorities[slot] = 0;
    this.rationedAtMs[slot] = Number.NEGATIVE_INFINITY;
  }

  #free(slot: number): void {
    this.states[slot] = SlotState.Free;
    this.keys[slot] = this.#idleKey;
    this.baselines[slot] = Number.POSITIVE_INFINITY;
    this.#firstFree = Math.min(this.#firstFree, slot);
    while (this.slotCount > 0 && this.states[this.slotCount - 1] === SlotState.Free) this.slotCount--;
  }

  #grow(): void {
    const slots = (this.keys.length * 1.25 + 31) & ~31;
    this.keys = grown(this.keys, new Int32Array(slots));
    this.baselines = grown(this.baselines, new Float64Array(slots));
    this.states = grown(this.states, new Uint8Array(slots));
    this.indexes = grown(this.indexes, new Uint16Array(slots));
    this.generations = grown(this.generations, new Int32Array(slots));
    this.epochs = grown(this.epochs, new Int32Array(slots));
    this.staleAt = grown(this.staleAt, new Int32Array(slots));
    this.priorities = grown(this.priorities, new Float32Array(slots));
    this.rationedFrames = grown(this.rationedFrames, new Int32Array(slots));
    this.rationedAtMs = grown(this.rationedAtMs, new Float64Array(slots));

    const rowWords = MASK + slots / 32;
    const history = new Int32Array(SENT_HISTORY * rowWords);
    for (let row = 0; row < SENT_HISTORY; row++) {
      for (let word = 0; word < this.#rowWords; word++)
        history[row * rowWords + word] = this.#history[row * this.#rowWords + word];
    }
    this.#history = history;
    this.#rowWords = rowWords;
  }
}

function grown<Values extends { set(values: ArrayLike<number>): void }>(
  old: ArrayLike<number>,
  larger: Values,
): Values {
  larger.set(old);
  return larger;
}
