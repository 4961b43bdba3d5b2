// The server's cipher: libsodium's WebAssembly build, called on its own heap so that nothing is copied.
import sodium from "libsodium-wrappers";
import {
  ASSOCIATED_AT,
  type Cipher,
  KEY_AT,
  NONCE_AT,
  TAG_BYTES,
  TEXT_AT,
  WORK_AREA_BYTES,
} from "../protocol/netcode/cipher.ts";

/** Takes pointers and lengths; each 64-bit length is two numbers, low half first. */
type NativeFunction = (...args: number[]) => number;

interface NativeModule {
  readonly HEAPU8: Uint8Array;
  readonly _malloc: NativeFunction;
  readonly _crypto_aead_chacha20poly1305_ietf_encrypt: NativeFunction;
  readonly _crypto_aead_chacha20poly1305_ietf_decrypt: NativeFunction;
  readonly _crypto_aead_xchacha20poly1305_ietf_encrypt: NativeFunction;
  readonly _crypto_aead_xchacha20poly1305_ietf_decrypt: NativeFunction;
}

/** For threads that run no game code: a game that used libsodium too could grow the heap from under the work area. */
export async function createSodiumCipher(): Promise<Cipher> {
  await sodium.ready;
  const native = (sodium as unknown as { libsodium: NativeModule }).libsodium;
  const base = native._malloc(WORK_AREA_BYTES);
  const [text, associated, nonce, key] = [TEXT_AT, ASSOCIATED_AT, NONCE_AT, KEY_AT].map((at) => base + at);
  const encrypt = native._crypto_aead_chacha20poly1305_ietf_encrypt;
  const decrypt = native._crypto_aead_chacha20poly1305_ietf_decrypt;
  const encryptX = native._crypto_aead_xchacha20poly1305_ietf_encrypt;
  const decryptX = native._crypto_aead_xchacha20poly1305_ietf_decrypt;
  return {
    workArea: native.HEAPU8.subarray(base, base + WORK_AREA_BYTES),
    seal(textBytes, associatedBytes, nonceBytes) {
      const run = nonceBytes === 12 ? encrypt : encryptX;
      run(text, 0, text, textBytes, 0, associated, associatedBytes, 0, 0, nonce, key);
    },
    open(textBytes, associatedBytes, nonceBytes) {
      const run = nonceBytes === 12 ? decrypt : decryptX;
      return run(text, 0, 0, text, textBytes + TAG_BYTES, 0, associated, associatedBytes, 0, nonce, key) === 0;
    },
  };
}
