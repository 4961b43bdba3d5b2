// Where a cipher finds its inputs in its work area. Packets are built, sealed and opened in place there,
// so that a WebAssembly cipher copies nothing in or out.
export const KEY_AT = 0;
export const NONCE_AT = 32;
export const ASSOCIATED_AT = 56;
/** Leaves room in front for a packet's prefix and sequence number. */
export const TEXT_AT = 112;
export const WORK_AREA_BYTES = 4096;

export const KEY_BYTES = 32;
export const TAG_BYTES = 16;
/** The nonce's length picks ChaCha20-Poly1305 (IETF) or XChaCha20-Poly1305. */
export type NonceBytes = 12 | 24;

export interface Cipher {
  readonly workArea: Uint8Array;
  /** Encrypts the text and appends its tag. */
  seal(textBytes: number, associatedBytes: number, nonceBytes: NonceBytes): void;
  /** Checks the tag that follows the text, and decrypts. */
  open(textBytes: number, associatedBytes: number, nonceBytes: NonceBytes): boolean;
}

/** What a token is sealed with. Tokens are rare, so they are copied in and out. */
export interface Envelope {
  readonly key: Uint8Array;
  readonly nonce: Uint8Array;
  readonly associated: Uint8Array;
}

function stage({ workArea }: Cipher, text: Uint8Array, { key, nonce, associated }: Envelope): void {
  workArea.set(text, TEXT_AT);
  workArea.set(key, KEY_AT);
  workArea.set(nonce, NONCE_AT);
  workArea.set(associated, ASSOCIATED_AT);
}

export function sealCopy(cipher: Cipher, text: Uint8Array, envelope: Envelope): Uint8Array {
  stage(cipher, text, envelope);
  cipher.seal(text.length, envelope.associated.length, envelope.nonce.length as NonceBytes);
  return cipher.workArea.slice(TEXT_AT, TEXT_AT + text.length + TAG_BYTES);
}

export function openCopy(cipher: Cipher, sealed: Uint8Array, envelope: Envelope): Uint8Array | undefined {
  stage(cipher, sealed, envelope);
  const textBytes = sealed.length - TAG_BYTES;
  const isAuthentic = cipher.open(textBytes, envelope.associated.length, envelope.nonce.length as NonceBytes);
  return isAuthentic ? cipher.workArea.slice(TEXT_AT, TEXT_AT + textBytes) : undefined;
}
