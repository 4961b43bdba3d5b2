// What the lobby puts in a connect token's user data. Clients can neither read nor change it.
import { ByteCursor } from "../protocol/netcode/byte-cursor.ts";
import { USER_DATA_BYTES } from "../protocol/netcode/tokens.ts";

export const BOOT_ID_BYTES = 16;

/** Made anew by each process. */
export interface Secrets {
  /** A token is good for one process, so a restart that forgets spent tokens cannot repeat a nonce. */
  readonly bootId: Uint8Array;
  readonly privateKey: Uint8Array;
  readonly challengeKey: Uint8Array;
}

export const createSecrets = (randomBytes: (length: number) => Uint8Array): Secrets => ({
  bootId: randomBytes(BOOT_ID_BYTES),
  privateKey: randomBytes(32),
  challengeKey: randomBytes(32),
});

export interface SeatClaim {
  readonly bootId: Uint8Array;
  /** Names the reservation that tick holds. */
  readonly ticket: number;
  readonly roomType: number;
  /** The send worker that will serve the client. */
  readonly sender: number;
}

export const writeSeatClaim = (claim: SeatClaim): Uint8Array =>
  ByteCursor.ofSize(USER_DATA_BYTES)
    .putBytes(claim.bootId)
    .putI32(claim.ticket)
    .putU16(claim.roomType)
    .putU8(claim.sender).buffer;

export function readSeatClaim(userData: Uint8Array): SeatClaim {
  const cursor = new ByteCursor(userData);
  return { bootId: cursor.bytes(BOOT_ID_BYTES), ticket: cursor.i32(), roomType: cursor.u16(), sender: cursor.u8() };
}
