/**
 * Throw this to say no to a client: from `authenticate`, `admit`, `onJoin` or a request's hook. The client
 * gets the code and the message. Of any other error it learns only that there was one.
 */
export declare class Refusal extends Error {
    readonly name = "Refusal";
    readonly code: string;
    constructor(code: string, message?: string);
}
export type StoreErrorCode = "conflict" | "disk-full" | "unconfirmed" | "failed";
export declare class StoreError extends Error {
    readonly name = "StoreError";
    readonly code: StoreErrorCode;
    constructor(code: StoreErrorCode, message: string);
}
export {};
