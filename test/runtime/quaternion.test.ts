import * as fc from "fast-check";
import { expect, test } from "vitest";
import { dequantiseQuaternion, quantiseQuaternion, storeQuaternion } from "../../src/runtime/quaternion.ts";

const RUNS = { seed: 1, numRuns: 2000 };
const anySteps = fc.integer({ min: 2, max: 30 }).map((bits) => 2 ** (bits - 1) - 1);

function toWords([x, y, z, w], steps) {
  const [cells, words] = [new Float64Array(4), new Int32Array(4)];
  storeQuaternion(cells, 0, { x, y, z, w });
  quantiseQuaternion(cells, 0, words, 0, steps);
  return [...words];
}

function fromWords(words, steps) {
  const cells = new Float64Array(4);
  dequantiseQuaternion(Int32Array.from(words), 0, cells, 0, steps);
  return [...cells];
}

test("a rotation of any length arrives as a unit quaternion within two steps", () => {
  const part = fc.oneof(
    fc.integer({ min: -1, max: 1 }),
    fc.integer().map((whole) => whole / 2 ** 31),
  );
  fc.assert(
    fc.property(fc.tuple(part, part, part, part), fc.constantFrom(1e-20, 1, 1e30), anySteps, (parts, scale, steps) => {
      const length = Math.hypot(...parts);
      fc.pre(length > 0);
      const received = fromWords(
        toWords(
          parts.map((value) => value * scale),
          steps,
        ),
        steps,
      );
      const distance = (sign) => Math.hypot(...parts.map((value, i) => (sign * value) / length - received[i]));
      expect(Math.hypot(...received)).toBeCloseTo(1, 12);
      expect(Math.min(distance(1), distance(-1))).toBeLessThan((2 * Math.SQRT1_2) / steps);
    }),
    RUNS,
  );
});

test("any words in range give a unit quaternion", () => {
  const share = fc.double({ min: -1, max: 1, noNaN: true });
  fc.assert(
    fc.property(fc.nat(3), fc.tuple(share, share, share), anySteps, (largest, shares, steps) => {
      const words = [largest, ...shares.map((value) => Math.round(value * steps))];
      expect(Math.hypot(...fromWords(words, steps))).toBeCloseTo(1, 12);
    }),
    RUNS,
  );
});

test("the identity is zero words, and stands in for what is no rotation", () => {
  expect(fromWords([0, 0, 0, 0], 511)).toEqual([0, 0, 0, 1]);
  for (const parts of [[0, 0, 0, 1], [0, 0, 0, -1], [0, 0, 0, 0], Array(4).fill(Number.NaN)]) {
    expect(toWords(parts, 511)).toEqual([0, 0, 0, 0]);
  }
});

test("the largest part is left out and made positive", () => {
  expect(toWords([0, -0.8, 0.6, 0], 511)).toEqual([2, -434, 0, 0]);
});
