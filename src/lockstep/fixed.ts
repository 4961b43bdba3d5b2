// Fixed-point numbers: 32-bit integers that count 65,536ths. Everything here is made of + - * / and rounding, which
// IEEE 754 fixes to the bit, and not of Math.sin and its kin, which each engine approximates in its own way.

const ONE = 65_536;
const MAX = 2 ** 31 - 1;
const HALF_PI = Math.PI / 2;
const TAN_OF_SIXTEENTH_TURN = 0.41421356237309503;

/** Drops the fraction, and saturates. NaN becomes 0. */
const narrow = (value: number): number => (value > MAX ? MAX : value < -MAX ? -MAX : value | 0);

/** To the nearest, with halves away from zero, so that a mirrored match plays the same. */
const from = (value: number): number => narrow(value * ONE + (value < 0 ? -0.5 : 0.5));

/** The whole part of a root. The engine's own gives only the first guess. */
function wholeRoot(square: number): number {
  let root = Math.floor(Math.sqrt(square));
  if (root > 2 ** 26) return root;
  while (root * root > square) root--;
  while ((root + 1) * (root + 1) <= square) root++;
  return root;
}

/** Taylor's series, after folding the angle into a quarter turn either side of zero. */
function sine(radians: number): number {
  const halfTurns = Math.floor(radians / Math.PI + 0.5);
  const x = radians - halfTurns * Math.PI;
  let sum = 1;
  for (let n = 12; n > 0; n -= 2) sum = 1 - (sum * x * x) / (n * (n + 1));
  return halfTurns & 1 ? -x * sum : x * sum;
}

/** For a slope from 0 to 1. Gregory's series needs few terms below a sixteenth of a turn. */
function arcTangent(slope: number): number {
  const isSteep = slope > TAN_OF_SIXTEENTH_TURN;
  const x = isSteep ? (slope - 1) / (slope + 1) : slope;
  let sum = 0;
  for (let n = 17; n > 0; n -= 2) sum = 1 / n - sum * x * x;
  return isSteep ? Math.PI / 4 + x * sum : x * sum;
}

/**
 * Arithmetic with the same bits on every runtime. A value is a whole number of 65,536ths, within ±32,768, so it fits
 * an `int32` field, and `+`, `-` and comparisons work as they are. Results saturate.
 */
export const fixed = {
  ONE,
  PI: 205_887,
  from,
  toNumber: (value: number): number => value / ONE,
  /** Rounds towards zero. A product that does not saturate is below 2^47, so it is exact until then. */
  mul: (a: number, b: number): number => narrow((a * b) / ONE),
  /** Rounds towards zero. Dividing by 0 saturates, and 0 by 0 is 0. */
  div: (a: number, b: number): number => narrow((a * ONE) / (b + 0)),
  /** Rounds down. It is 0 for a negative number. */
  sqrt: (value: number): number => (value > 0 ? narrow(wholeRoot(narrow(value) * ONE)) : 0),
  /** The length of a vector, rounded down, even where its square would saturate. */
  hypot: (x: number, y: number): number => narrow(wholeRoot(x * x + y * y)),
  sin: (radians: number): number => from(sine(radians / ONE)),
  cos: (radians: number): number => from(sine(Math.abs(radians) / ONE + HALF_PI)),
  /** From -PI to PI. It is 0 for the zero vector. */
  atan2(y: number, x: number): number {
    const rise = Math.abs(y);
    const run = Math.abs(x);
    if (rise === 0 && run === 0) return 0;
    const acute = rise > run ? HALF_PI - arcTangent(run / rise) : arcTangent(rise / run);
    const angle = x < 0 ? Math.PI - acute : acute;
    return from(y < 0 ? -angle : angle);
  },
} as const;
