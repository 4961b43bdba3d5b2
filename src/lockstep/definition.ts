// The shape of a simulation: what every peer runs, and what its hooks can do.
import type { Entity } from "../runtime/entity.ts";
import type { EntityType, EventType, InputType, Messages, Schema } from "../runtime/schema.ts";

export interface MatchPlayer<Input = unknown> {
  /** From 0 to `maxPlayers - 1`. It may be given to someone else after this player has left. */
  readonly seat: number;
  /** From matchmaking, or from an invitation. */
  readonly team: number | undefined;
  /** The match has stopped waiting for this player, whose input has every field at its default meanwhile. */
  readonly isAway: boolean;
  /** For this tick. The object is reused. */
  readonly input: Readonly<Input>;
}

/** What a game gives for one input: any field may be left out. */
export type Controls<Input> = Input extends string | number | bigint | boolean | undefined | Entity | Uint8Array
  ? Input
  : Input extends readonly (infer Item)[]
    ? readonly Controls<Item>[]
    : Input extends { readonly case: infer Case extends string; readonly value: infer Value }
      ? { readonly case: Case; readonly value: Controls<Value> }
      : { readonly [Field in keyof Input]?: Controls<Input[Field]> | undefined };

/** The state of a match, for drawing. Changing any of it outside the simulation's hooks is a desync. */
export interface WorldView<Input = unknown, Data = unknown> {
  /** In a hook, the tick that is running, from 0. Outside, the next one. */
  readonly tick: number;
  /** Seconds per tick. */
  readonly dt: number;
  /** In order of seat. */
  readonly players: readonly MatchPlayer<Input>[];
  /** What `state.create` made. A rollback replaces it. */
  readonly data: Data;
  /** The entities alive now, in the same order on every peer. The array does not change afterwards. */
  all<Handle extends Entity>(type: EntityType<Handle>): readonly Handle[];
}

export interface World<Input = unknown, Data = unknown> extends WorldView<Input, Data> {
  data: Data;
  /** Throws a RangeError if there are already `maxEntities` of this type; `canSpawn` tells beforehand. */
  spawn<Handle extends Entity, Init>(type: EntityType<Handle, Init>, init?: NoInfer<Init>): Handle;
  canSpawn(type: EntityType): boolean;
  /** Does nothing if the entity is already gone. */
  despawn(entity: Entity): void;
  /** From 0 up to 1, from the seed that the peers share. Every peer can foresee it. */
  random(): number;
  /** An effect, such as a sound. `match.on` hears it once, when this tick is confirmed. Nothing is sent. */
  emit<Init>(type: EventType<unknown, Init>, effect?: NoInfer<Init>): void;
}

/** State that is not in the schema. It is saved after every tick. */
export interface CustomState<Data> {
  create(): Data;
  /** The bytes are copied, so one buffer may serve every call. */
  save(data: NoInfer<Data>): Uint8Array;
  /** The bytes may come from another player: throw if they are not valid. */
  load(bytes: Uint8Array): NoInfer<Data>;
  /** A 32-bit integer. The default is a hash of what `save` gives. */
  checksum?(data: NoInfer<Data>): number;
}

type EntityNames<Types extends Messages> = {
  [Name in keyof Types]: Types[Name] extends EntityType ? Name : never;
}[keyof Types];

/** Hooks are synchronous, and may depend on nothing but their arguments and constants. */
export interface SimulationDefinition<Types extends Messages = Messages, Input = unknown, Data = unknown> {
  /** Its entities are the state, and its events the effects. */
  readonly schema: Schema<Types>;
  readonly input: InputType<Input>;
  /** From 10 to 128 a second. The default is 60. */
  readonly tickRate?: number;
  /** At most 16. The default is 2. */
  readonly maxPlayers?: number;
  /** Of each type: one number for all, or one per name. The default is 1,024. */
  readonly maxEntities?: number | { readonly [Name in EntityNames<Types>]?: number };
  /** How many ticks a peer may run on guessed inputs, at most 32. The default, 0, is lockstep; more is rollback. */
  readonly predictionTicks?: number;
  /** Peers must have the same one. Change it when the rules change. */
  readonly version?: string;
  readonly state?: CustomState<Data>;
  /** Before tick 0, and before anyone has joined. */
  onCreate?(world: NoInfer<World<Input, Data>>): void;
  onJoin?(world: NoInfer<World<Input, Data>>, player: NoInfer<MatchPlayer<Input>>): void;
  onLeave?(world: NoInfer<World<Input, Data>>, player: NoInfer<MatchPlayer<Input>>): void;
  /** Runs one tick, after its leaves and joins. */
  step(world: NoInfer<World<Input, Data>>): void;
}

/** A simulation's definition with its defaults. */
export interface Rules {
  readonly definition: SimulationDefinition;
  readonly input: InputType;
  readonly tickRate: number;
  readonly tickMs: number;
  readonly maxPlayers: number;
  readonly predictionTicks: number;
  readonly tables: readonly TableSpec[];
  /** Of the schema and of every setting that peers must share. */
  readonly fingerprint: string;
}

export interface TableSpec {
  readonly type: EntityType;
  readonly capacity: number;
  /** The index in an entity's id of the table's first row. */
  readonly firstIndex: number;
}

/** From `defineSimulation`. */
export interface Simulation<Input = unknown, Data = unknown> {
  /** What to give the lobby as `schema`, to join a room that relays this simulation. */
  readonly relaySchema: Schema;
  /** @internal */
  readonly $rules: Rules;
  /** Never set: it carries the types. */
  readonly $types?: { readonly input: Input; readonly data: Data };
}
