/**
 * Throw this to say no to a client: from `authenticate`, `admit`, `onJoin` or a request's hook. The client
 * gets the code and the message. Of any other error it learns only that there was one.
 */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly code: string;

  constructor(code: string, message: string = code) {
    super(message);
    this.code = code;
  }
}

export type StoreErrorCode = "conflict" | "disk-full" | "unconfirmed" | "failed";

export class StoreError extends Error {
  override readonly name = "StoreError";
  readonly code: StoreErrorCode;

  constructor(code: StoreErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}
