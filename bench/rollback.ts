// What it costs a peer to roll `duel` back 8 frames: `bun bench/rollback.ts`.
import { duel } from "../src/games/duel/rules.ts";
import { quantiseInput, seatedStatus, slotWordsOf } from "../src/lockstep/frames.ts";
import { Timeline } from "../src/lockstep/state/timeline.ts";
import { seededRandom } from "../src/runtime/random.ts";

const FRAME_US = 1e6 / 60;
const DEPTH_TICKS = 8;

export interface RollbackFigures {
  readonly depthTicks: number;
  readonly rollbacks: number;
  readonly medianUs: number;
  readonly p99Us: number;
  readonly worstUs: number;
  /** The 99th percentile, as a share of a 60 Hz frame. */
  readonly percentOfFrame: number;
}

/** Frames in which both players mash the buttons. */
function randomFrames(count: number): Int32Array[] {
  const rules = duel.$rules;
  const random = seededRandom([1, 0, 0, 0]);
  const cells = new Float64Array(rules.input.cellCount);
  return Array.from({ length: count }, () => {
    const frame = new Int32Array(rules.maxPlayers * slotWordsOf(rules));
    for (let at = 0; at < frame.length; at += slotWordsOf(rules)) {
      const [left, right, jump, punch, cast] = [0.4, 0.4, 0.03, 0.05, 0.03].map((chance) => random() < chance);
      frame[at] = seatedStatus(undefined, false);
      quantiseInput(rules.input, { left, right, jump, punch, cast }, cells, frame, at + 1);
    }
    return frame;
  });
}

/**
 * On every frame of a match, restores the state of 8 ticks before and runs those ticks again on other inputs, each
 * with its save and checksum, as a session does. Nothing is warmed up first, and the default is ten minutes of play.
 */
export function measureRollback(rollbacks = 36_000): RollbackFigures {
  const frames = randomFrames(1009);
  const timeline = new Timeline(duel.$rules, DEPTH_TICKS);
  const samplesUs = new Float64Array(rollbacks);
  let used = 0;
  const step = (): void => timeline.step(frames[used++ % frames.length]);
  timeline.start(1);
  while (timeline.tick < DEPTH_TICKS) step();
  for (let i = 0; i < rollbacks; i++) {
    const startMs = performance.now();
    timeline.rewindTo(timeline.tick - DEPTH_TICKS);
    for (let tick = 0; tick < DEPTH_TICKS; tick++) step();
    samplesUs[i] = (performance.now() - startMs) * 1000;
    step();
  }
  samplesUs.sort();
  const [medianUs, p99Us, worstUs] = [0.5, 0.99, 1].map((share) => samplesUs[Math.ceil(rollbacks * share) - 1]);
  return { depthTicks: DEPTH_TICKS, rollbacks, medianUs, p99Us, worstUs, percentOfFrame: (100 * p99Us) / FRAME_US };
}

if (import.meta.main) console.log(JSON.stringify(measureRollback()));
