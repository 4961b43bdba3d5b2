// The bases of generated handles. Their own members start with `$`, which no protobuf field can, so a
// schema may use any field name and a later release may add members.
import type { EntityType } from "./schema.ts";

/** Finds the entities that references name: a room on the server, the mirror on a client. */
export interface EntityHost {
  resolve(index: number, generation: number): Entity | undefined;
}

export const MAX_ENTITIES = 65_535;
const INDEXES = 65_536;

export const entityId = (index: number, generation: number): number => generation * INDEXES + index;
export const indexOfId = (id: number): number => id % INDEXES;
export const generationOfId = (id: number): number => Math.floor(id / INDEXES);

/** Something backed by cells, which logs and serialises as plain data. */
export abstract class Backed {
  /** The current values as plain data, which later writes do not change. */
  abstract $copy(): unknown;

  /** References become ids, since they can form cycles, and 64-bit integers become strings. */
  toJSON(): unknown {
    return toJson(this.$copy());
  }

  [Symbol.for("nodejs.util.inspect.custom")](): unknown {
    return this.toJSON();
  }
}

function toJson(value: unknown): unknown {
  if (value instanceof Entity) return value.$id;
  if (typeof value === "bigint") return value.toString();
  if (Array.isArray(value) || value instanceof Uint8Array) return Array.from(value, toJson);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, toJson(member)]));
}

/** A handle on one entity. Assigning a field is all it takes to replicate it. */
export abstract class Entity extends Backed {
  // Declared without initialisers, which would make each field start as undefined and lose its type in the JIT.
  /** Never used again in this room, and the same on the server and on every client. */
  declare readonly $id: number;
  declare readonly $type: EntityType;
  /** False once the entity is despawned or, on a client, out of view. Its fields keep their last values. */
  declare $alive: boolean;
  declare readonly $host: EntityHost;
  /** The entity's values start at `$at`. The cell before them is its "changed" flag. */
  declare $cells: Float64Array;
  declare $at: number;

  constructor(type: EntityType, host: EntityHost, id: number, cells: Float64Array, at: number) {
    super();
    this.$id = id;
    this.$type = type;
    this.$alive = true;
    this.$host = host;
    this.$cells = cells;
    this.$at = at;
  }

  /** Tells entity types apart, as when an avatar can be one of several. */
  $is<Handle extends Entity>(type: EntityType<Handle>): this is Handle {
    return this.$type === type;
  }

  /** Marks the entity as changed and gives its cells. */
  $edit(): Float64Array {
    this.$cells[this.$at - 1] = 1;
    return this.$cells;
  }

  /** Copies `count` cells from the staging row to `offset`. */
  $commit(offset: number, count: number): void {
    const cells = this.$edit();
    for (let i = 0; i < count; i++) cells[this.$at + offset + i] = staging[i];
  }
}

/** A nested message or a list inside an entity. It names a place, and shows whatever is there now. */
export abstract class View extends Backed {
  declare readonly $root: Entity;
  declare readonly $offset: number;

  constructor(root: Entity, offset: number) {
    super();
    this.$root = root;
    this.$offset = offset;
  }

  get $at(): number {
    return this.$root.$at + this.$offset;
  }
}

let staging = new Float64Array(64);

/**
 * A row in which a compound value is built before `$commit`. So a write that fails changes nothing, and
 * a value may be made from views of the very place that it replaces.
 */
export function stagingCells(count: number): Float64Array {
  if (staging.length < count) staging = new Float64Array(count);
  // Unused cells are committed too, and a view that outlives its value must not show another entity's.
  return staging.fill(0, 0, count);
}

/** Runs game code in the middle of a write. That code may write to entities too, so it gets a row of its own. */
export function withOwnStaging<Result>(work: () => Result): Result {
  const outer = staging;
  staging = new Float64Array(0);
  try {
    return work();
  } finally {
    staging = outer;
  }
}

export function storeReference(cells: Float64Array, at: number, entity: Entity | undefined): void {
  const id = entity?.$alive ? entity.$id : -1;
  cells[at] = id < 0 ? 0 : indexOfId(id) + 1;
  cells[at + 1] = id < 0 ? 0 : generationOfId(id);
}

/** The type is checked because a client can put any index in a reference. */
export function loadReference<Handle extends Entity>(
  cells: Float64Array,
  at: number,
  host: EntityHost,
  type: EntityType<Handle>,
): Handle | undefined {
  const entity = cells[at] === 0 ? undefined : host.resolve(cells[at] - 1, cells[at + 1]);
  return entity?.$type === type ? (entity as Handle) : undefined;
}
