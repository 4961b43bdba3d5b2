// The world as the game sees it on a client: a handle for each entity in view.
import { NO_TEAM, type SnapshotHeader } from "../protocol/snapshots.ts";
import { differs } from "../runtime/differences.ts";
import { type Entity, type EntityHost, entityId } from "../runtime/entity.ts";
import type { EntityType, Schema } from "../runtime/schema.ts";
import { Handlers, type Unsubscribe } from "./handlers.ts";
import type { RemovalReason, Replica } from "./snapshot-decoder.ts";

interface Shown {
  readonly handle: Entity;
  /** The state that the handle shows. */
  readonly words: Int32Array;
}

interface Population {
  readonly handles: Set<Entity>;
  list: readonly Entity[] | undefined;
}

export class Mirror implements EntityHost {
  /** The frame that is shown, or -1. */
  frame = -1;
  team: number | undefined;
  readonly changed: Handlers<EntityType>;
  readonly removed: Handlers<EntityType>;
  /** Also knows the entities that the last update removed, since an event often tells of one's end. */
  readonly forEvents: EntityHost = {
    resolve: (index, generation) =>
      this.resolve(index, generation) ?? this.#removals.find(([{ $id }]) => $id === entityId(index, generation))?.[0],
  };

  readonly #added: Handlers<EntityType>;
  readonly #byIndex = new Map<number, Shown>();
  readonly #populations: Map<EntityType, Population>;
  readonly #avatar = new Int32Array(2);
  // What the last `show` did.
  readonly #additions = new Set<Entity>();
  readonly #changes: [Entity, unknown][] = [];
  readonly #removals: [Entity, RemovalReason][] = [];

  constructor(schema: Schema, report: (error: unknown) => void) {
    this.#added = new Handlers(report);
    this.changed = new Handlers(report);
    this.removed = new Handlers(report);
    this.#populations = new Map(schema.entities.map((type) => [type, { handles: new Set(), list: undefined }]));
  }

  get avatar(): Entity | undefined {
    return this.resolve(this.#avatar[0] - 1, this.#avatar[1]);
  }

  resolve(index: number, generation: number): Entity | undefined {
    const handle = this.#byIndex.get(index)?.handle;
    return handle?.$id === entityId(index, generation) ? handle : undefined;
  }

  all(type: EntityType): readonly Entity[] {
    const population = this.#populationOf(type);
    population.list ??= [...population.handles];
    return population.list;
  }

  /** Tells the handler at once of the entities that are already here, apart from those it is about to hear of. */
  onAdd(type: EntityType, handler: (entity: never) => void): Unsubscribe {
    const present = this.all(type).filter((entity) => !this.#additions.has(entity));
    const unsubscribe = this.#added.add(type, handler);
    for (const entity of present) handler(entity as never);
    return unsubscribe;
  }

  /** Brings the handles up to date, and runs no game code. `announce` does that, once the whole update is in place. */
  show(touched: Replica[], header: SnapshotHeader): void {
    this.frame = header.frame;
    this.team = header.team === NO_TEAM ? undefined : header.team;
    this.#avatar.set(header.avatar);
    this.#removals.length = 0;
    for (const { handle, removal, index } of touched)
      if (handle?.$alive && removal) this.#remove(handle, index, removal);
    for (const replica of touched) {
      replica.isTouched = false;
      if (replica.removal) continue;
      if (!replica.handle) this.#add(replica);
      else if (replica.handle.$alive) this.#update(replica, this.#byIndex.get(replica.index) as Shown);
    }
    touched.length = 0;
  }

  announce(): void {
    for (const [entity, reason] of this.#removals) this.removed.emit(entity.$type, entity, reason);
    for (const entity of this.#additions) {
      this.#additions.delete(entity);
      this.#added.emit(entity.$type, entity);
    }
    for (const [entity, previous] of this.#changes) this.changed.emit(entity.$type, entity, previous);
    this.#changes.length = 0;
  }

  #add(replica: Replica): void {
    const { type, index, generation } = replica;
    // When not everything fits a snapshot, an index's new entity can arrive before the word that its old one has gone.
    const predecessor = this.#byIndex.get(index)?.handle;
    if (predecessor) this.#remove(predecessor, index, "despawned");

    const cells = new Float64Array(1 + type.cellCount);
    type.store(cells, 1, undefined);
    const handle = type.createHandle(this, entityId(index, generation), cells, 1);
    const shown = { handle, words: new Int32Array(type.wordCount) };
    replica.handle = handle;
    this.#byIndex.set(index, shown);
    this.#enlist(handle);
    fill(shown, replica);
  }

  #enlist(handle: Entity): void {
    const population = this.#populationOf(handle.$type);
    population.handles.add(handle);
    population.list = undefined;
    this.#additions.add(handle);
  }

  #update(replica: Replica, shown: Shown): void {
    const { type, history } = replica;
    if (!differs(history.words, history.newestAt, shown.words, 0, type.wordCount)) return;
    if (this.changed.has(type)) this.#changes.push([shown.handle, shown.handle.$copy()]);
    fill(shown, replica);
  }

  #remove(handle: Entity, index: number, reason: RemovalReason): void {
    const population = this.#populationOf(handle.$type);
    population.handles.delete(handle);
    population.list = undefined;
    handle.$alive = false;
    this.#byIndex.delete(index);
    this.#removals.push([handle, reason]);
  }

  #populationOf(type: EntityType): Population {
    const population = this.#populations.get(type);
    if (!population) throw new TypeError(`${type?.name} is not an entity type of this room's schema`);
    return population;
  }
}

function fill({ handle, words }: Shown, { type, history }: Replica): void {
  const at = history.newestAt;
  for (let i = 0; i < words.length; i++) words[i] = history.words[at + i];
  type.dequantise(words, 0, handle.$cells, handle.$at);
}
