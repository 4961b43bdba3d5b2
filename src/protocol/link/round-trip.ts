/** Covers the time for which a peer may sit on an ack. */
const ACK_ALLOWANCE_MS = 50;
const UNMEASURED_RESEND_MS = 250;

/** Smooths round-trip samples with the weights that TCP uses. */
export class RoundTrip {
  /** 0 until there is a sample. */
  smoothedMs = 0;
  #variationMs = 0;
  isMeasured = false;

  add(sampleMs: number): void {
    if (!this.isMeasured) {
      this.isMeasured = true;
      this.smoothedMs = sampleMs;
      this.#variationMs = sampleMs / 4;
    }
    this.#variationMs += (Math.abs(sampleMs - this.smoothedMs) - this.#variationMs) / 4;
    this.smoothedMs += (sampleMs - this.smoothedMs) / 8;
  }

  /** How long to wait for an ack before taking a packet as lost. */
  get resendMs(): number {
    return this.isMeasured ? this.smoothedMs + 4 * this.#variationMs + ACK_ALLOWANCE_MS : UNMEASURED_RESEND_MS;
  }
}
