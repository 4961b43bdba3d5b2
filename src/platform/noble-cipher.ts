// The cipher of clients and of the lobby: plain JavaScript, small, and ready without waiting.
import { chacha20poly1305, xchacha20poly1305 } from "@noble/ciphers/chacha.js";
import {
  ASSOCIATED_AT,
  type Cipher,
  KEY_AT,
  KEY_BYTES,
  NONCE_AT,
  type NonceBytes,
  TAG_BYTES,
  TEXT_AT,
  WORK_AREA_BYTES,
} from "../protocol/netcode/cipher.ts";

export function createNobleCipher(): Cipher {
  const workArea = new Uint8Array(WORK_AREA_BYTES);
  const part = (at: number, length: number): Uint8Array => workArea.subarray(at, at + length);
  const aead = (associatedBytes: number, nonceBytes: NonceBytes): ReturnType<typeof chacha20poly1305> =>
    (nonceBytes === 12 ? chacha20poly1305 : xchacha20poly1305)(
      part(KEY_AT, KEY_BYTES),
      part(NONCE_AT, nonceBytes),
      part(ASSOCIATED_AT, associatedBytes),
    );
  return {
    workArea,
    seal(textBytes, associatedBytes, nonceBytes) {
      aead(associatedBytes, nonceBytes).encrypt(part(TEXT_AT, textBytes), part(TEXT_AT, textBytes + TAG_BYTES));
    },
    open(textBytes, associatedBytes, nonceBytes) {
      try {
        aead(associatedBytes, nonceBytes).decrypt(part(TEXT_AT, textBytes + TAG_BYTES), part(TEXT_AT, textBytes));
        return true;
      } catch {
        return false;
      }
    },
  };
}
