/** Four 32-bit words. */
export type Seed = readonly [number, number, number, number];

/** The sfc32 generator, whose state is the first four words: a number from 0 up to 1, with the same bits on every runtime. */
export function nextRandom(state: Int32Array): number {
  const result = (state[0] + state[1] + state[3]++) | 0;
  state[0] = state[1] ^ (state[1] >>> 9);
  state[1] = state[2] + (state[2] << 3);
  state[2] = ((state[2] << 21) | (state[2] >>> 11)) + result;
  return (result >>> 0) / 2 ** 32;
}

export function randomState(seed: Seed): Int32Array {
  const state = Int32Array.from(seed);
  // Seeds that differ in a few bits give similar numbers at first.
  for (let i = 0; i < 16; i++) nextRandom(state);
  return state;
}

export function seededRandom(seed: Seed): () => number {
  const state = randomState(seed);
  return () => nextRandom(state);
}
