export const HARD_LINK = { lagMs: 150, jitterMs: 30, lossPercent: 5 };
export const TICK_MS = 1000 / 60;
export const SPEED = 6;

export function run(unit, stick, { dt }) {
  unit.x += stick.dx * SPEED * dt;
  unit.z += stick.dz * SPEED * dt;
}

/** Draws frames as a game does: `controls` is read, the room is updated, and `drawn` looks at the result. */
export async function draw(game, client, seconds, { controls = () => ({}), drawn = () => {}, rate = 60 } = {}) {
  for (let frame = 0; frame < seconds * rate; frame++) {
    await game.advance(1000 / rate);
    client.update(controls(frame));
    drawn(frame);
  }
}

export const stepsOf = (values) => values.slice(1).map((value, index) => value - values[index]);
export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
