import type { InputType } from "../runtime/schema.ts";
import type { Bot } from "./bots.ts";
import { randomInput } from "./random-input.ts";

const CHANGES_PER_SECOND = 2;

/** A bot for any game: it holds random controls. */
export const randomPlayer =
  (type: InputType | undefined): Bot =>
  (room, random) => {
    let controls: unknown;
    return () => {
      if (type && (controls === undefined || random() < CHANGES_PER_SECOND / room.tickRate))
        controls = randomInput(type, random);
      room.update(controls as never);
    };
  };
