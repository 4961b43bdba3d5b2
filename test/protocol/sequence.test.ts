import * as fc from "fast-check";
import { expect, test } from "vitest";
import { AckRecord } from "../../src/protocol/link/ack-record.ts";
import { ReplayWindow } from "../../src/protocol/netcode/replay-window.ts";
import { expandFrom, expandNear, expandUpTo, lowBits } from "../../src/protocol/sequence.ts";

const check = (...args) => fc.assert(fc.property(...args), { seed: 1, numRuns: 500 });
const nearWrap = fc
  .tuple(fc.constantFrom(9, 16, 24, 31, 32, 33, 48), fc.integer({ min: -300, max: 300 }))
  .map(([power, offset]) => 2 ** power + offset);
const steps = fc.array(fc.oneof(fc.integer({ min: -40, max: 40 }), fc.integer({ min: -300, max: 300 })), {
  maxLength: 200,
});

test("a counter is restored from its low bits, across every wrap", () => {
  check(nearWrap, fc.constantFrom(8, 16, 24, 32), fc.nat(), (counter, bits, seed) => {
    const low = lowBits(counter, bits);
    const gap = seed % 2 ** bits;
    expect(low).toBe(counter % 2 ** bits);
    expect(expandFrom(low, bits, counter - gap)).toBe(counter);
    expect(expandUpTo(low, bits, counter + gap)).toBe(counter);
    expect(expandNear(low, bits, counter + gap - 2 ** (bits - 1) + 1)).toBe(counter);
  });
});

test("the replay window takes each recent packet exactly once", () => {
  check(nearWrap, steps, (start, offsets) => {
    const window = new ReplayWindow();
    const seen = new Set();
    let newest = start;
    for (const offset of [0, ...offsets]) {
      const sequence = Math.max(newest + offset, 0);
      expect(window.hasSeen(sequence)).toBe(seen.has(sequence) || sequence <= newest - 256);
      if (!window.hasSeen(sequence)) window.add(sequence);
      seen.add(sequence);
      newest = Math.max(newest, sequence);
    }
  });
});

test("an ack's bits are exactly the packets that were accepted", () => {
  check(nearWrap, steps, (start, offsets) => {
    const acks = new AckRecord();
    const accepted = new Set();
    for (const offset of [0, ...offsets]) {
      const sequence = Math.max((accepted.size ? acks.newest : start) + offset, 0);
      acks.accept(sequence, 0);
      accepted.add(sequence);
    }
    expect(acks.newest).toBe(Math.max(...accepted));
    for (let bit = 0; bit < 32; bit++)
      expect(((acks.earlier >>> bit) & 1) === 1).toBe(accepted.has(acks.newest - 1 - bit));
  });
});
