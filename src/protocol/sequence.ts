// Counters are doubles, which never wrap in practice. Only their low bits travel, and the reader
// restores the rest from a counter of its own that is known to be close.

export const lowBits = (counter: number, bits: number): number =>
  bits === 32 ? counter >>> 0 : counter & ~(-1 << bits);

/** The first counter at or after `least` that ends in `low`. */
export const expandFrom = (low: number, bits: number, least: number): number => least + lowBits(low - least, bits);

/** The last counter at or before `most` that ends in `low`. */
export const expandUpTo = (low: number, bits: number, most: number): number => most - lowBits(most - low, bits);

/** The counter nearest to `near` that ends in `low`. */
export const expandNear = (low: number, bits: number, near: number): number =>
  near + (((low - near) << (32 - bits)) >> (32 - bits));
