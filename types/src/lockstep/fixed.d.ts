/** To the nearest, with halves away from zero, so that a mirrored match plays the same. */
declare const from: (value: number) => number;
/**
 * Arithmetic with the same bits on every runtime. A value is a whole number of 65,536ths, within ±32,768, so it fits
 * an `int32` field, and `+`, `-` and comparisons work as they are. Results saturate.
 */
export declare const fixed: {
    readonly ONE: 65536;
    readonly PI: 205887;
    readonly from: typeof from;
    readonly toNumber: (value: number) => number;
    /** Rounds towards zero. A product that does not saturate is below 2^47, so it is exact until then. */
    readonly mul: (a: number, b: number) => number;
    /** Rounds towards zero. Dividing by 0 saturates, and 0 by 0 is 0. */
    readonly div: (a: number, b: number) => number;
    /** Rounds down. It is 0 for a negative number. */
    readonly sqrt: (value: number) => number;
    /** The length of a vector, rounded down, even where its square would saturate. */
    readonly hypot: (x: number, y: number) => number;
    readonly sin: (radians: number) => number;
    readonly cos: (radians: number) => number;
    /** From -PI to PI. It is 0 for the zero vector. */
    readonly atan2: (y: number, x: number) => number;
};
export {};
