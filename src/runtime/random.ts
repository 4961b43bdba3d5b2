/** Four 32-bit words. */
export type Seed = readonly [number, number, number, number];

/** The sfc32 generator: numbers from 0 up to 1, with the same bits on every runtime. */
export function seededRandom(seed: Seed): () => number {
  const state = Int32Array.from(seed);
  const next = (): number => {
    const result = (state[0] + state[1] + state[3]++) | 0;
    state[0] = state[1] ^ (state[1] >>> 9);
    state[1] = state[2] + (state[2] << 3);
    state[2] = ((state[2] << 21) | (state[2] >>> 11)) + result;
    return (result >>> 0) / 2 ** 32;
  };
  // Seeds that differ in a few bits give similar numbers at first.
  for (let i = 0; i < 16; i++) next();
  return next;
}
