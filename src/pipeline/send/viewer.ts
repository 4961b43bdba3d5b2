import { NO_TEAM } from "../../protocol/snapshots.ts";
import { wordToFloat } from "../../runtime/numbers.ts";
import { Audience } from "../../runtime/schema.ts";
import { ownerIn, SeatRow, teamIn, VISIBILITIES, ViewMode, visibilityIn } from "../frames.ts";
import { OverrideMode } from "../records.ts";
import { distanceSquared, MAX_STEP, type World } from "./world.ts";

export const Reach = { Never: 0, IfNear: 1, Always: 2 } as const;

const row = new Int32Array(SeatRow.words);
const point = new Float64Array(3);

/** Reads three floats. An axis that no entity of the room has does not count, so a flat world ignores height. */
export function readPoint(world: World, words: Int32Array, at: number, into: Float64Array): void {
  for (let axis = 0; axis < 3; axis++) into[axis] = world.layout.axes[axis] ? wordToFloat(words[at + axis]) : 0;
}

/** Who a client is and where it looks from: the rules of what it may see. */
export class Viewer {
  readonly seat: number;
  /** NaN, and so near nothing, until the client first has a viewpoint. */
  readonly position = new Float64Array(3).fill(Number.NaN);
  /** As the two words of a reference. */
  readonly avatar = new Int32Array(2);
  team = NO_TEAM;
  seesEverywhere = false;
  /** The frame in which the avatar or the team last changed. */
  seatChangedAt = 0;
  /** Set when the view must be worked out again, whatever the world says. */
  hasChanged = true;
  /** By entity index: `generation * 4 + mode`. Entries of entities that have gone are dropped by the next refresh. */
  readonly overrides = new Map<number, number>();

  constructor(seat: number) {
    this.seat = seat;
  }

  override(index: number, generation: number, mode: number): void {
    if (mode === OverrideMode.auto) this.overrides.delete(index);
    else this.overrides.set(index, generation * 4 + mode);
    this.hasChanged = true;
  }

  /** Reads this client's row of the world's frame. False, with nothing changed, if the frame has been overwritten. */
  follow(world: World): boolean {
    const at = world.frames.startOf(world.frame) + world.layout.seatAt(this.seat);
    for (let i = 0; i < SeatRow.words; i++) row[i] = world.frames.words[at + i];
    if (!world.frames.holds(world.frame)) return false;

    const mode = row[SeatRow.view];
    const { avatar } = this;
    if (row[SeatRow.team] !== this.team || row[SeatRow.avatar] !== avatar[0] || row[SeatRow.avatar + 1] !== avatar[1]) {
      this.team = row[SeatRow.team];
      avatar[0] = row[SeatRow.avatar];
      avatar[1] = row[SeatRow.avatar + 1];
      this.seatChangedAt = world.frame;
      this.hasChanged = true;
    }
    if (this.seesEverywhere !== (mode === ViewMode.Everywhere)) {
      this.seesEverywhere = !this.seesEverywhere;
      this.hasChanged = true;
    }
    if (mode === ViewMode.Point) {
      readPoint(world, row, SeatRow.target, point);
    } else if (mode === ViewMode.Follow) {
      for (let axis = 0; axis < 3; axis++) point[axis] = world.positions[row[SeatRow.target] * 3 + axis];
    } else {
      return true;
    }
    if (!(distanceSquared(this.position, 0, point) <= (world.radius * MAX_STEP) ** 2)) this.hasChanged = true;
    for (let axis = 0; axis < 3; axis++) this.position[axis] = point[axis];
    return true;
  }

  /** For an entity that is alive. */
  reach(world: World, index: number): number {
    if (this.overrides.size > 0) {
      const mode = (this.overrides.get(index) ?? 0) - world.generations[index] * 4;
      if (mode === OverrideMode.hidden) return Reach.Never;
      if (mode === OverrideMode.shown) return Reach.Always;
    }
    const access = world.access[index];
    const visibility = visibilityIn(access);
    if (visibility === VISIBILITIES.nobody) return Reach.Never;
    if (ownerIn(access) === this.seat || visibility === VISIBILITIES.everyone) return Reach.Always;
    if (visibility !== VISIBILITIES.nearby) {
      if (visibility !== VISIBILITIES.owner && this.audience(access) === Audience.Team) return Reach.Always;
      if (visibility !== VISIBILITIES["nearby-or-team"]) return Reach.Never;
    }
    return this.seesEverywhere || world.isPlaced[index] === 0 ? Reach.Always : Reach.IfNear;
  }

  /** `radius` is in the world's units. */
  sees(world: World, index: number, radius: number): boolean {
    const reach = this.reach(world, index);
    return reach === Reach.IfNear
      ? world.distanceSquared(index, this.position) <= radius * radius
      : reach === Reach.Always;
  }

  audience(access: number): number {
    if (ownerIn(access) === this.seat) return Audience.Owner;
    return this.team !== NO_TEAM && teamIn(access) === this.team ? Audience.Team : Audience.All;
  }
}
