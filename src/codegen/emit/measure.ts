// Code that writes a message as the codec does, and notes what each field took. It is a copy, so that the codec
// that every packet goes through does no counting.
import { type Field, flatten, type Struct, wireFields } from "../layout.ts";
import { deltaOf } from "./delta.ts";
import { type Lines, Place } from "./source.ts";
import { byAudience, walk } from "./walk.ts";
import { writePass } from "./whole.ts";

export const measuredFields = (struct: Struct): Field[] => flatten(wireFields(struct));

function measured(struct: Struct): (field: Field, write: Lines) => Lines {
  const names = measuredFields(struct).map(({ name }) => name);
  return (field, write) => {
    const total = `fieldBits[${names.indexOf(field.name)}]!`;
    return write.length === 0 ? [] : [`${total} -= writer.position;`, ...write, `${total} += writer.position;`];
  };
}

export function measureWhole(struct: Struct): Lines {
  const around = measured(struct);
  return byAudience(measuredFields(struct), (fields) =>
    fields.flatMap((field) => around(field, walk(writePass, field.node, Place.START.plus(field.offset)))),
  );
}

export const measureDelta = (struct: Struct): Lines => deltaOf(struct, measured(struct)).write;
