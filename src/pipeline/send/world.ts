// A send worker's digest of one room's newest frame: who exists, where, for whom, and since when unchanged.
import { wordToFloat } from "../../runtime/numbers.ts";
import type { StampedBuffers } from "../../shm/stamped-buffers.ts";
import {
  EntityRow,
  NO_OWNER,
  ownerIn,
  type RoomLayout,
  type TableLayout,
  VERSION_BITS,
  VISIBILITIES,
  visibilityIn,
} from "../frames.ts";
import { SpatialGrid } from "./spatial-grid.ts";
import { Tuner } from "./tuner.ts";

/**
 * A view is worked out only every REFRESH_FRAMES, with radii in multiples of the room's. Between two
 * refreshes an entity and a viewer can close or part by 2 × 3 × MAX_STEP, or 0.03. So all within 1 is
 * held, and nothing is beyond 1.11. Anything that moves faster makes the views around it refresh at once.
 */
export const REFRESH_FRAMES = 4;
export const MAX_STEP = 0.005;
export const ENTER_RADIUS = 1.03;
export const LEAVE_RADIUS = 1.08;
export const OUTER_RADIUS = 1.15;

/** With more disturbances than this in one frame, testing each costs more than refreshing every view. */
const MAX_DISTURBANCES = 96;
const VERSION_MASK = 2 ** VERSION_BITS - 1;

export class World {
  readonly layout: RoomLayout;
  readonly frames: StampedBuffers;
  readonly radius: number;
  readonly capacity: number;
  readonly tuners: readonly Tuner[];
  /** The frame that was last scanned, or -1. */
  frame = -1;
  scans = 0;

  // By entity index.
  /** 0 where there is no entity. */
  readonly generations: Int32Array;
  readonly access: Int32Array;
  readonly importance: Float32Array;
  readonly positions: Float64Array;
  readonly typeIds: Uint16Array;
  /** Whether distance decides who sees it. */
  readonly isPlaced: Uint8Array;
  /** By `audience * capacity + index`: the scanned frame in which that audience's fields last changed. One more entry never changes. */
  readonly changedAt: Float64Array;

  /** Entities that someone may see from any distance, other than as their owner. */
  readonly farVisible: Int32Array;
  farVisibleCount = 0;
  readonly placed: Int32Array;
  placedCount = 0;
  /** Each seat's entities, as a linked list that ends in -1. */
  readonly firstOwned: Int32Array;
  readonly nextOwned: Int32Array;

  /** Whether any entity came, went or changed hands in this frame. */
  hasChurn = false;

  readonly #versions: Int32Array;
  readonly #grid: SpatialGrid;
  readonly #disturbances = new Float64Array(MAX_DISTURBANCES * 3);
  readonly #disturbedSeats: Int32Array;
  readonly #point = new Float64Array(3);
  #disturbanceCount = 0;
  #isGridStale = true;
  #mustRescanAll = false;

  constructor(layout: RoomLayout, memory: ArrayBufferLike) {
    const capacity = layout.entityCapacity;
    this.layout = layout;
    this.frames = layout.framesIn(memory);
    this.radius = layout.spec.viewRadius;
    this.capacity = capacity;
    this.tuners = layout.tables.map(({ type }) => new Tuner(type));
    this.generations = new Int32Array(capacity);
    this.access = new Int32Array(capacity);
    this.importance = new Float32Array(capacity);
    this.positions = new Float64Array(capacity * 3);
    this.typeIds = new Uint16Array(capacity);
    this.isPlaced = new Uint8Array(capacity);
    this.changedAt = new Float64Array(capacity * 3 + 1);
    this.changedAt[capacity * 3] = Number.NEGATIVE_INFINITY;
    this.farVisible = new Int32Array(capacity);
    this.placed = new Int32Array(capacity);
    this.firstOwned = new Int32Array(layout.spec.maxPlayers).fill(-1);
    this.nextOwned = new Int32Array(capacity);
    this.#versions = new Int32Array(capacity);
    this.#disturbedSeats = new Int32Array(layout.spec.maxPlayers);
    this.#grid = new SpatialGrid(capacity, this.radius * ENTER_RADIUS, layout.axes[2] ? 2 : 1);
    for (const { typeId, firstIndex, capacity: rows, isPositioned } of layout.tables) {
      this.typeIds.fill(typeId, firstIndex, firstIndex + rows);
      this.isPlaced.fill(Number.isFinite(this.radius) && isPositioned ? 1 : 0, firstIndex, firstIndex + rows);
    }
  }

  get grid(): SpatialGrid {
    if (this.#isGridStale) this.#grid.rebuild(this.placed, this.placedCount, this.positions);
    this.#isGridStale = false;
    return this.#grid;
  }

  /** The index in `frames.words` of an entity's row in a frame. */
  rowAt(frame: number, index: number): number {
    const table = this.layout.tables[this.typeIds[index]];
    return this.frames.startOf(frame) + table.firstWord + (index - table.firstIndex) * table.rowWords;
  }

  distanceSquared(index: number, from: Float64Array): number {
    return distanceSquared(this.positions, index * 3, from);
  }

  /** Whether something that this viewer might see has appeared, vanished or jumped in this frame. */
  disturbs(seat: number, position: Float64Array): boolean {
    if (this.#disturbanceCount === 0 && !this.hasChurn) return false;
    if (this.#disturbanceCount > MAX_DISTURBANCES || this.#disturbedSeats[seat] === this.scans) return true;
    const limit = (this.radius * OUTER_RADIUS) ** 2;
    for (let i = 0; i < this.#disturbanceCount; i++)
      if (distanceSquared(this.#disturbances, i * 3, position) <= limit) return true;
    return false;
  }

  /** False if tick overwrote the frame meanwhile. Then nothing may be sent until a later scan succeeds. */
  scan(frame: number): boolean {
    // After many skipped frames a version could have wrapped back to the value that was last seen.
    const rescansAll = this.#mustRescanAll || frame - this.frame > VERSION_MASK / 2;
    this.frame = frame;
    this.scans = (this.scans + 1) | 0;
    this.hasChurn = rescansAll;
    this.#disturbanceCount = rescansAll ? MAX_DISTURBANCES + 1 : 0;
    if (this.frames.holds(frame)) for (const table of this.layout.tables) this.#scanTable(table, rescansAll);
    this.#mustRescanAll = !this.frames.holds(frame);
    if (this.#mustRescanAll) return false;
    if (this.hasChurn) this.#sortEntities();
    for (const tuner of this.tuners) tuner.retune();
    return true;
  }

  /** Whether the last scan can still be relied on. */
  get isIntact(): boolean {
    return !this.#mustRescanAll;
  }

  /** Makes the next scan trust nothing, and every view refresh. */
  invalidate(): void {
    this.#mustRescanAll = true;
  }

  #scanTable(table: TableLayout, rescansAll: boolean): void {
    const { words } = this.frames;
    const { generations, access, importance } = this;
    const versions = this.#versions;
    const frameAt = this.frames.startOf(this.frame);
    const endIndex = table.firstIndex + words[frameAt + table.typeId];
    for (
      let index = table.firstIndex, at = frameAt + table.firstWord;
      index < endIndex;
      index++, at += table.rowWords
    ) {
      const generation = words[at + EntityRow.generation];
      if (
        generation !== generations[index] ||
        (generation !== 0 && (rescansAll || words[at + EntityRow.access] !== access[index]))
      ) {
        this.#replace(table, index, at, rescansAll);
      } else if (generation !== 0 && words[at + EntityRow.versions] !== versions[index]) {
        this.#update(table, index, at, words[at + EntityRow.versions] ^ versions[index]);
      }
      importance[index] = wordToFloat(words[at + EntityRow.importance]);
    }
  }

  /** An entity came, went or changed hands. Views that held the old one, or may hold the new, must look again. */
  #replace(table: TableLayout, index: number, at: number, rescansAll: boolean): void {
    const { words } = this.frames;
    const generation = words[at + EntityRow.generation];
    const isSame = generation === this.generations[index] && !rescansAll;
    this.hasChurn = true;
    if (this.generations[index] !== 0) this.#disturbViewersOf(index);
    this.generations[index] = generation;
    this.access[index] = words[at + EntityRow.access];
    // A dead entity counts as changed too, so that no view can pass over it in silence.
    this.#update(table, index, at, isSame ? words[at + EntityRow.versions] ^ this.#versions[index] : -1);
    if (generation !== 0) this.#disturbViewersOf(index);
  }

  #update({ type }: TableLayout, index: number, at: number, changedVersions: number): void {
    const { words } = this.frames;
    const { changedAt, capacity, frame, positions } = this;
    this.#versions[index] = words[at + EntityRow.versions];
    if ((changedVersions & (VERSION_MASK << (2 * VERSION_BITS))) !== 0) changedAt[2 * capacity + index] = frame;
    if ((changedVersions & (VERSION_MASK << VERSION_BITS)) !== 0) changedAt[capacity + index] = frame;
    if ((changedVersions & VERSION_MASK) === 0) return;
    changedAt[index] = frame;

    const point = this.#point;
    type.locate(words, at + EntityRow.values, point, 0);
    const stepSquared = distanceSquared(positions, index * 3, point);
    if (stepSquared === 0) return;
    const hasJumped = changedVersions !== -1 && stepSquared > (this.radius * MAX_STEP) ** 2;
    if (hasJumped) this.#disturbAround(index);
    positions[index * 3] = point[0];
    positions[index * 3 + 1] = point[1];
    positions[index * 3 + 2] = point[2];
    if (hasJumped) this.#disturbAround(index);
    this.#isGridStale = true;
  }

  #disturbViewersOf(index: number): void {
    const owner = ownerIn(this.access[index]);
    if (owner < this.#disturbedSeats.length) this.#disturbedSeats[owner] = this.scans;
    if (this.#isFarVisible(index)) this.#disturbanceCount = MAX_DISTURBANCES + 1;
    else this.#disturbAround(index);
  }

  #disturbAround(index: number): void {
    if (this.#disturbanceCount > MAX_DISTURBANCES || this.#disturbanceCount++ === MAX_DISTURBANCES) return;
    for (let axis = 0; axis < 3; axis++)
      this.#disturbances[(this.#disturbanceCount - 1) * 3 + axis] = this.positions[index * 3 + axis];
  }

  #isFarVisible(index: number): boolean {
    const visibility = visibilityIn(this.access[index]);
    if (visibility === VISIBILITIES.nearby) return this.isPlaced[index] === 0;
    return visibility !== VISIBILITIES.owner && visibility !== VISIBILITIES.nobody;
  }

  #sortEntities(): void {
    const frameAt = this.frames.startOf(this.frame);
    this.farVisibleCount = 0;
    this.placedCount = 0;
    this.firstOwned.fill(-1);
    this.#isGridStale = true;
    for (const { typeId, firstIndex } of this.layout.tables) {
      for (let index = firstIndex + this.frames.words[frameAt + typeId] - 1; index >= firstIndex; index--) {
        if (this.generations[index] === 0) continue;
        if (this.isPlaced[index] === 1) this.placed[this.placedCount++] = index;
        if (this.#isFarVisible(index)) this.farVisible[this.farVisibleCount++] = index;
        const owner = ownerIn(this.access[index]);
        if (owner === NO_OWNER) continue;
        this.nextOwned[index] = this.firstOwned[owner];
        this.firstOwned[owner] = index;
      }
    }
  }
}

export function distanceSquared(points: Float64Array, at: number, from: Float64Array): number {
  const dx = points[at] - from[0];
  const dy = points[at + 1] - from[1];
  const dz = points[at + 2] - from[2];
  return dx * dx + dy * dy + dz * dz;
}
