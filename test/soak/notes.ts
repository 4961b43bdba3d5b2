// One direction of one player's reliable events: numbered, and with bytes that follow from the number.
import assert from "node:assert/strict";

const byteAt = (serial, index) => Math.imul(serial + index, 2654435761) >>> 24;

export class NoteStream {
  sent = 0;
  received = 0;
  bytesOnTheWay = 0;
  /** After a reload, those that were on their way may be lost. */
  #mayResumeAt = 0;
  #lengths = new Map();

  next(length) {
    const serial = this.sent++;
    const filler = new Uint8Array(length);
    for (let i = 0; i < length; i += 61) filler[i] = byteAt(serial, i);
    this.#lengths.set(serial, length);
    this.bytesOnTheWay += length;
    return { serial, filler };
  }

  forgiveUnsent() {
    this.#mayResumeAt = this.sent;
  }

  get isDelivered() {
    return Math.max(this.received, this.#mayResumeAt) === this.sent;
  }

  take({ serial, filler }) {
    const isNext = serial === this.received || (serial > this.received && serial <= this.#mayResumeAt);
    assert(isNext, `reliable event ${serial} came where ${this.received} was due`);
    assert.equal(filler.length, this.#lengths.get(serial));
    for (let i = 0; i < filler.length; i += 61) assert.equal(filler[i], byteAt(serial, i));
    for (; this.received <= serial; this.received++) {
      this.bytesOnTheWay -= this.#lengths.get(this.received);
      this.#lengths.delete(this.received);
    }
  }
}

export const noteLength = (random) =>
  random.chance(0.02) ? random.between(1000, 30_000) : random.pick([0, random.between(0, 40), random.between(0, 400)]);
