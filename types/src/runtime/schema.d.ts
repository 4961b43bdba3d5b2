import type { BitReader } from "./bit-reader.js";
import type { BitWriter } from "./bit-writer.js";
import type { Entity, EntityHost } from "./entity.js";
export interface Codec<Plain = unknown, Init = never> {
    readonly name: string;
    readonly cellCount: number;
    /** Fewer than the cells when there are server-only fields. */
    readonly wordCount: number;
    readonly maxBits: number;
    readonly hasReferences: boolean;
    store(cells: Float64Array, at: number, value: Init | undefined): void;
    /** Fills `into` if it is given, and otherwise makes a new object. */
    load(cells: Float64Array, at: number, host: EntityHost, into?: Plain): Plain;
    /** Leaves the words of absent values and unused elements alone: start from zeros if words are to be compared. */
    quantise(cells: Float64Array, at: number, words: Int32Array, wordAt: number): void;
    dequantise(words: Int32Array, wordAt: number, cells: Float64Array, at: number): void;
    write(writer: BitWriter, words: Int32Array, at: number, audience: number): void;
    /** Leaves unused words alone, as `quantise` does. */
    read(reader: BitReader, words: Int32Array, at: number, audience: number): void;
    /** Those that are sent. A nested message that is always present is listed by its own fields, as `outer.inner`. */
    readonly fieldNames: readonly string[];
    /** Does what `write` does, and adds the bits of each of `fieldNames` to `fieldBits`. */
    measure(writer: BitWriter, words: Int32Array, at: number, audience: number, fieldBits: Float64Array): void;
}
export interface DeltaCodec<Plain = unknown, Init = never> extends Codec<Plain, Init> {
    /** The words that are Rice-coded under a tuning, and their widths. */
    readonly smoothFields: readonly {
        readonly word: number;
        readonly bits: number;
    }[];
    /** No delta is longer, under any tuning and age. It can exceed `maxBits`. */
    readonly maxDeltaBits: number;
    writeDelta(writer: BitWriter, words: Int32Array, at: number, base: Int32Array, baseAt: number, audience: number, tuning: number, ageFrames: number): void;
    /** Turns the baseline in `words` into the new state. */
    readDelta(reader: BitReader, words: Int32Array, at: number, audience: number, tuning: number, ageFrames: number): void;
}
interface Fingerprinted {
    /** A hash of what the message puts on the wire. */
    readonly fingerprint: string;
}
export interface RateLimit {
    readonly perSecond: number;
    readonly burst: number;
}
export interface InputType<Plain = unknown, Init = never> extends DeltaCodec<Plain, Init>, Fingerprinted {
    readonly kind: "input";
    /** The words that hold bools, which stay true when two inputs are merged. */
    readonly buttonWords: readonly number[];
}
/** The cells that are interpolated: floats, angles and the first of each quaternion, where they are always present. */
export interface Motion {
    readonly linear: readonly number[];
    readonly angles: readonly number[];
    readonly quaternions: readonly number[];
}
export interface EntityType<Handle extends Entity = Entity, Init = never> extends DeltaCodec<unknown, Init>, Fingerprinted {
    readonly kind: "entity";
    /** Words are ordered by audience, so each audience sees this many of the first. */
    readonly wordsByAudience: readonly [number, number, number];
    /** Which of x, y and z the type has. With none, it has no position. */
    readonly axes: readonly [boolean, boolean, boolean];
    readonly motion: Motion;
    /** Writes x, y and z to `position`, with 0 for an axis that the type lacks. */
    locate(words: Int32Array, at: number, position: Float64Array, positionAt: number): void;
    createHandle(host: EntityHost, id: number, cells: Float64Array, at: number): Handle;
    /** As `measure`, for `writeDelta`. The flags that say which fields changed count for no field. */
    measureDelta(...args: [...Parameters<DeltaCodec["writeDelta"]>, fieldBits: Float64Array]): void;
}
export type Sender = "server" | "client" | "both";
export interface EventType<Plain = unknown, Init = never, From extends Sender = Sender> extends Codec<Plain, Init>, Fingerprinted {
    readonly kind: "event";
    readonly reliable: boolean;
    readonly sender: From;
    readonly rateLimit: RateLimit | undefined;
}
export interface RequestType<Plain = unknown, Init = never, Reply = unknown, ReplyInit = never> extends Codec<Plain, Init>, Fingerprinted {
    readonly kind: "request";
    readonly reply: Codec<Reply, ReplyInit> | undefined;
    readonly rateLimit: RateLimit | undefined;
}
export interface JoinOptionsType<Plain = unknown, Init = never> extends Codec<Plain, Init>, Fingerprinted {
    readonly kind: "join-options";
}
export type MessageType = InputType | EntityType | EventType | RequestType | JoinOptionsType;
export type Messages = Readonly<Record<string, MessageType>>;
/** The object that a hook or a handler receives for a message. */
export type PlainOf<Type> = Type extends Codec<infer Plain, never> ? Plain : never;
/** The object that a game passes to make a message: any field may be left out. */
export type InitOf<Type> = Type extends {
    store(cells: Float64Array, at: number, value: infer Init): void;
} ? NonNullable<Init> : never;
/** All the messages of one schema folder and of the files it imports. */
export declare class Schema<Types extends Messages = Messages> {
    readonly messages: Types;
    readonly fingerprint: string;
    constructor(definition: {
        messages: Types;
        fingerprint: string;
        moduleUrl: string;
    });
}
export {};
