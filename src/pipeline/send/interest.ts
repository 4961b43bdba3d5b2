// Brings a client's view into line with what its viewer sees.
import { Marks } from "../../protocol/marks.ts";
import { entityChecksum } from "../../protocol/snapshots.ts";
import { MAX_ENTITIES } from "../../runtime/entity.ts";
import { EntityRow } from "../frames.ts";
import { SlotState, type View } from "./view.ts";
import type { Viewer } from "./viewer.ts";
import { ENTER_RADIUS, LEAVE_RADIUS, OUTER_RADIUS, REFRESH_FRAMES, type World } from "./world.ts";

export class Interest {
  /** The entities of the view at hand. Shared, so that no view needs a table of the whole room. */
  readonly #inView = new Marks(MAX_ENTITIES);

  /** Call once for each scan, after the viewer has followed it. Most calls find that the view is still good. */
  update(world: World, viewer: Viewer, view: View): void {
    const isDue =
      world.placedCount > 0 && !viewer.seesEverywhere && ((world.scans + viewer.seat) & (REFRESH_FRAMES - 1)) === 0;
    const seesFar = viewer.seesEverywhere || viewer.overrides.size > 0;
    if (viewer.hasChanged || isDue || (seesFar && world.hasChurn) || world.disturbs(viewer.seat, viewer.position)) {
      this.#refresh(world, viewer, view);
    }
  }

  #refresh(world: World, viewer: Viewer, view: View): void {
    viewer.hasChanged = false;
    this.#inView.clear();
    this.#review(world, viewer, view);

    for (let index = world.firstOwned[viewer.seat]; index >= 0; index = world.nextOwned[index])
      this.#offer(world, viewer, view, index);
    this.#offerAll(world, viewer, view, world.farVisible, world.farVisibleCount);
    if (viewer.seesEverywhere) {
      this.#offerAll(world, viewer, view, world.placed, world.placedCount);
    } else if (world.placedCount > 0) {
      const { grid } = world;
      this.#offerAll(world, viewer, view, grid.found, grid.query(viewer.position, world.radius * ENTER_RADIUS));
    }
    if (viewer.overrides.size === 0) return;
    for (const [index, override] of viewer.overrides) {
      if (Math.floor(override / 4) === world.generations[index]) this.#offer(world, viewer, view, index);
      else viewer.overrides.delete(index);
    }
  }

  /**
   * The checksum of what the client should hold. It goes through the whole frame, and asks the view only
   * about the entities in the band where either answer is right.
   */
  checksum(world: World, viewer: Viewer, view: View): number {
    this.#inView.clear();
    for (let slot = 0; slot < view.slotCount; slot++) {
      if (view.states[slot] !== SlotState.Free && view.states[slot] < SlotState.LeftView)
        this.#inView.add(view.indexes[slot]);
    }
    const { words } = world.frames;
    let sum = 0;
    for (const { type, typeId, firstIndex } of world.layout.tables) {
      for (
        let index = firstIndex + words[world.frames.startOf(world.frame) + typeId] - 1;
        index >= firstIndex;
        index--
      ) {
        const at = world.rowAt(world.frame, index);
        const generation = words[at + EntityRow.generation];
        const radius = world.radius * (this.#inView.has(index) ? OUTER_RADIUS : 1);
        if (generation === 0 || !viewer.sees(world, index, radius)) continue;
        const wordCount = type.wordsByAudience[viewer.audience(words[at + EntityRow.access])];
        sum = (sum + entityChecksum(index, generation, words, at + EntityRow.values, wordCount)) | 0;
      }
    }
    return sum;
  }

  /** Decides again about each entity that has a slot. */
  #review(world: World, viewer: Viewer, view: View): void {
    const { states, indexes, generations, keys } = view;
    const { frame, capacity } = world;
    const enterRadius = world.radius * ENTER_RADIUS;
    const leaveRadius = world.radius * LEAVE_RADIUS;
    for (let slot = 0; slot < view.slotCount; slot++) {
      const state = states[slot];
      if (state === SlotState.Free || state === SlotState.Despawned) continue;
      const index = indexes[slot];
      const isLeaving = state === SlotState.LeftView;
      if (world.generations[index] !== generations[slot]) {
        if (!isLeaving) view.leave(slot, SlotState.Despawned, frame);
        continue;
      }
      this.#inView.add(index);
      if (viewer.sees(world, index, isLeaving ? enterRadius : leaveRadius)) {
        const key = viewer.audience(world.access[index]) * capacity + index;
        if (isLeaving || key !== keys[slot]) view.restart(slot, key, frame);
      } else if (!isLeaving) {
        view.leave(slot, SlotState.LeftView, frame);
      }
    }
  }

  #offerAll(world: World, viewer: Viewer, view: View, indexes: Int32Array, count: number): void {
    for (let i = 0; i < count; i++) if (!this.#inView.has(indexes[i])) this.#offer(world, viewer, view, indexes[i]);
  }

  #offer(world: World, viewer: Viewer, view: View, index: number): void {
    if (this.#inView.has(index) || !viewer.sees(world, index, world.radius * ENTER_RADIUS)) return;
    this.#inView.add(index);
    view.add(
      index,
      world.generations[index],
      viewer.audience(world.access[index]) * world.capacity + index,
      world.frame,
    );
  }
}
