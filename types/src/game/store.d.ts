import type { DescMessage, MessageInitShape, MessageShape } from "@bufbuild/protobuf";
export interface Versioned<Value> {
    readonly key: string;
    readonly value: Value;
    /** Changes with every write, and is never used again. */
    readonly version: number;
}
export interface ScoreOptions {
    /** Shown beside the score. */
    readonly name?: string;
    /** How it combines with the player's score so far. The default is "best", the higher. */
    readonly mode?: "best" | "add" | "set";
}
export interface Standing {
    /** From 1. Equal scores share one. */
    readonly rank: number;
    readonly playerId: string;
    readonly name: string;
    readonly score: number;
}
/** A `version` is the one that was read, or 0 for a record that must not exist yet. */
export interface Writes {
    put<Type extends DescMessage>(type: Type, key: string, value: MessageInitShape<Type>, version: number): void;
    delete(type: DescMessage, key: string, version: number): void;
    score(board: string, playerId: string, score: number, options?: ScoreOptions): void;
}
/** A write that has resolved is on the disk. A failure rejects with a StoreError. */
export interface Store {
    get<Type extends DescMessage>(type: Type, key: string): Promise<Versioned<MessageShape<Type>> | undefined>;
    /** In order of key. The default `limit` is 100. */
    list<Type extends DescMessage>(type: Type, options?: {
        readonly prefix?: string;
        readonly after?: string;
        readonly limit?: number;
    }): Promise<Versioned<MessageShape<Type>>[]>;
    /** Makes all of the writes or none, and gives the new version of every record that was put. */
    write(describe: (writes: Writes) => void): Promise<number>;
    put<Type extends DescMessage>(type: Type, key: string, value: MessageInitShape<Type>, version: number): Promise<number>;
    /** Reads the record or makes an empty one, lets `change` edit it, and writes it. After a conflict it starts again. */
    update<Type extends DescMessage>(type: Type, key: string, change: (value: MessageShape<Type>) => void): Promise<Versioned<MessageShape<Type>>>;
    /** Highest first. The default `limit` is 10. */
    top(board: string, options?: {
        readonly limit?: number;
        readonly offset?: number;
    }): Promise<Standing[]>;
    standingOf(board: string, playerId: string): Promise<Standing | undefined>;
}
export {};
