// All that nodes put in Redis is sealed with the cluster's secret, since it holds connections' keys and players' words.
import { xchacha20poly1305 } from "@noble/ciphers/chacha.js";
import { managedNonce } from "@noble/ciphers/utils.js";
import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { parse, stringify } from "devalue";

const bytesOf = (text: string): Uint8Array => new TextEncoder().encode(text);

const TO_TEXT = {
  // A view is often of a much larger buffer, which would otherwise go along whole.
  Bytes: (value: unknown) => value instanceof Uint8Array && [value.toBase64()],
  // A client's map may have this key, which devalue refuses.
  Entries: (value: unknown) => Object.hasOwn(value ?? {}, "__proto__") && Object.entries(value as object),
};
const FROM_TEXT = { Bytes: ([text]: [string]) => Uint8Array.fromBase64(text), Entries: Object.fromEntries };

export class Envelopes {
  readonly #sealingKey: Uint8Array;
  readonly #namingKey: Uint8Array;

  constructor(secret: string) {
    this.#sealingKey = hmac(sha256, bytesOf(secret), bytesOf("cluster sealing"));
    this.#namingKey = hmac(sha256, bytesOf(secret), bytesOf("cluster naming"));
  }

  /** A short name that is the same on every node, and gives nothing away. */
  nameOf(...parts: unknown[]): string {
    return hmac(sha256, this.#namingKey, bytesOf(JSON.stringify(parts)))
      .subarray(0, 12)
      .toHex();
  }

  /** It opens only at the `place`, a key or a channel, for which it was sealed. */
  seal(place: string, value: unknown): string {
    return this.#cipherFor(place)
      .encrypt(bytesOf(stringify(value, TO_TEXT)))
      .toBase64();
  }

  /** Undefined if it is not from a node with this secret. */
  open<Value>(place: string, sealed: string | null): Value | undefined {
    try {
      const bytes = this.#cipherFor(place).decrypt(Uint8Array.fromBase64(sealed ?? ""));
      return parse(new TextDecoder().decode(bytes), FROM_TEXT);
    } catch {
      return undefined;
    }
  }

  #cipherFor(place: string): ReturnType<typeof xchacha20poly1305> {
    return managedNonce(xchacha20poly1305)(this.#sealingKey, bytesOf(place));
  }
}
