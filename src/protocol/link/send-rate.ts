// Finds the rate that a link can carry. It watches delay and not loss: radio links lose packets that no
// slower rate would save, while a full queue is what makes a game feel slow.

const INTERVAL_MS = 200;
const MIN_BYTES_PER_SECOND = 4000;
/** Queueing up to this is tolerated; it includes the time that one packet takes on a slow link. */
const QUEUE_TOLERANCE_MS = 45;
/** So many intervals of a round trip that stays up, although we sent less, mean a longer path and not a queue. */
const FLAT_INTERVALS_TO_REBASE = 4;

export class SendRate {
  bytesPerSecond: number;

  readonly #startBytesPerSecond: number;
  readonly #maxBytesPerSecond: number;
  #deliveredPerSecond = 0;
  #idleRttMs = Number.POSITIVE_INFINITY;
  #lastSampleMs = Number.NaN;
  #jitterMs = 0;
  #calmIntervals = 0;
  #flatIntervals = 0;
  #flatRttMs = 0;
  #congestedSinceMs = 0;

  #intervalStartMs = Number.NaN;
  #intervalBytes = 0;
  #intervalRttMs = Number.POSITIVE_INFINITY;

  constructor(startBytesPerSecond: number, maxBytesPerSecond: number) {
    this.#startBytesPerSecond = Math.min(startBytesPerSecond, maxBytesPerSecond);
    this.#maxBytesPerSecond = maxBytesPerSecond;
    this.bytesPerSecond = this.#startBytesPerSecond;
  }

  addDelivered(bytes: number): void {
    this.#intervalBytes += bytes;
  }

  addRoundTrip(sampleMs: number, nowMs: number): void {
    if (this.#lastSampleMs >= 0) this.#jitterMs += (Math.abs(sampleMs - this.#lastSampleMs) - this.#jitterMs) / 16;
    else this.#intervalStartMs = nowMs;
    this.#lastSampleMs = sampleMs;
    // The smallest sample of an interval has the least jitter in it, and all of the standing queue.
    this.#intervalRttMs = Math.min(this.#intervalRttMs, sampleMs);
    const elapsedMs = nowMs - this.#intervalStartMs;
    if (elapsedMs < INTERVAL_MS) return;

    this.#deliveredPerSecond += ((this.#intervalBytes * 1000) / elapsedMs - this.#deliveredPerSecond) / 2;
    this.#idleRttMs = Math.min(this.#idleRttMs, this.#intervalRttMs);
    const queueMs = this.#intervalRttMs - this.#idleRttMs;
    if (queueMs > QUEUE_TOLERANCE_MS + this.#jitterMs) this.#slowDown(queueMs, nowMs);
    else this.#speedUp(queueMs, nowMs);
    this.#intervalStartMs = nowMs;
    this.#intervalBytes = 0;
    this.#intervalRttMs = Number.POSITIVE_INFINITY;
  }

  /** Sends less than arrives, by enough to empty the queue in about a second. */
  #slowDown(queueMs: number, nowMs: number): void {
    const share = 1 - Math.min(0.05 + queueMs / 1000, 0.6);
    const floor = Math.min(MIN_BYTES_PER_SECOND, this.#maxBytesPerSecond);
    this.bytesPerSecond = Math.max(floor, Math.min(this.bytesPerSecond, this.#deliveredPerSecond * share));
    this.#calmIntervals = 0;

    const rttMs = this.#intervalRttMs;
    const showsOurCut = nowMs - this.#congestedSinceMs > rttMs + INTERVAL_MS;
    const isFlat = showsOurCut && Math.abs(rttMs - this.#flatRttMs) < 15 + this.#jitterMs;
    this.#flatIntervals = isFlat ? this.#flatIntervals + 1 : 0;
    if (!isFlat) this.#flatRttMs = rttMs;
    if (this.#flatIntervals >= FLAT_INTERVALS_TO_REBASE) this.#idleRttMs = rttMs;
  }

  /**
   * Creeps while there is any queue, since the limit is then near and news of passing it comes a round trip
   * late. Gathers speed while there is none, but never goes far past what has been seen to arrive.
   */
  #speedUp(queueMs: number, nowMs: number): void {
    const isHeldBack = this.bytesPerSecond < this.#startBytesPerSecond;
    this.#calmIntervals = queueMs < QUEUE_TOLERANCE_MS / 2 + this.#jitterMs ? this.#calmIntervals + 1 : 0;
    const growth = Math.min(1.01 + (isHeldBack ? 0.015 : 0.1) * this.#calmIntervals, 1.5);
    const ceiling = Math.min(
      this.#maxBytesPerSecond,
      Math.max(this.#startBytesPerSecond, 2 * this.#deliveredPerSecond),
    );
    this.bytesPerSecond = Math.min(ceiling, this.bytesPerSecond * growth);
    this.#congestedSinceMs = nowMs;
    this.#flatIntervals = 0;
  }
}
