import * as fc from "fast-check";
import { fixed } from "tickwire/lockstep";
import { expect, test } from "vitest";

const MAX = 2 ** 31 - 1;
const any = fc.oneof(fc.integer({ min: -MAX, max: MAX }), fc.integer({ min: -500_000, max: 500_000 }));
const holds = (check) => fc.assert(fc.property(any, any, check), { seed: 1, numRuns: 5000 });
const saturated = (big) => Math.min(Math.max(Number(big), -MAX), MAX);
const expectNear = (value, real) => expect(Math.abs(value - real * fixed.ONE)).toBeLessThan(0.501);

test("mul and div are exact integer arithmetic, rounded towards zero and saturated", () =>
  holds((a, b) => {
    expect(fixed.mul(a, b)).toBe(saturated((BigInt(a) * BigInt(b)) / 65_536n));
    if (b !== 0) expect(fixed.div(a, b)).toBe(saturated((BigInt(a) * 65_536n) / BigInt(b)));
  }));

test("sqrt is the exact root rounded down, and hypot is within one step however large", () =>
  holds((a, b) => {
    const [square, root] = [BigInt(Math.abs(a)) * 65_536n, BigInt(fixed.sqrt(Math.abs(a)))];
    expect([root * root <= square, (root + 1n) ** 2n > square]).toEqual([true, true]);
    expect(Math.abs(fixed.hypot(a, b) - Math.min(Math.hypot(a, b), MAX))).toBeLessThanOrEqual(1);
  }));

test("sin, cos and atan2 are within half a step of the true value, and as symmetric", () =>
  holds((a, b) => {
    expectNear(fixed.sin(a), Math.sin(a / fixed.ONE));
    expectNear(fixed.cos(a), Math.cos(a / fixed.ONE));
    expectNear(fixed.atan2(a, b), Math.atan2(a, b));
    expect([fixed.sin(-a) + fixed.sin(a), fixed.cos(-a)]).toEqual([0, fixed.cos(a)]);
  }));

test("the edges have defined results", () => {
  const { ONE, PI, from, toNumber, div, sqrt, atan2, cos } = fixed;
  expect([from(1.5), from(-1.5), from(1e9), from(Number.NaN), from(Math.PI)]).toEqual([98_304, -98_304, MAX, 0, PI]);
  expect([div(ONE, 0), div(-ONE, 0), div(ONE, -0), div(0, 0), sqrt(-ONE)]).toEqual([MAX, -MAX, MAX, 0, 0]);
  expect([atan2(0, 0), atan2(0, -ONE), cos(0), toNumber(ONE / 4)]).toEqual([0, PI, ONE, 0.25]);
});
