import type { Field, Node, Struct } from "../layout.ts";
import { forEach, type Lines, type Place, when } from "./source.ts";

/** One straight-line pass over a layout. */
export interface Pass {
  /** The code for a value with no parts. */
  leaf(node: Node, place: Place): Lines;
  /** The code for a presence, case or length cell, which holds at most `max`. */
  selector(place: Place, max: number): Lines;
  /** The expression for that cell once `selector` has run. */
  selected(place: Place): string;
  beforeStruct?(struct: Struct, place: Place): Lines;
  afterStruct?(struct: Struct, place: Place): Lines;
}

export const walkFields = (pass: Pass, fields: readonly Field[], place: Place): Lines =>
  fields.flatMap((field) => walk(pass, field.node, place.plus(field.offset)));

/** Visits only what is there: the present optionals, the chosen cases and the used elements. */
export function walk(pass: Pass, node: Node, place: Place): Lines {
  switch (node.type) {
    case "struct":
      return [
        ...(pass.beforeStruct?.(node.struct, place) ?? []),
        ...walkFields(pass, node.struct.fields, place),
        ...(pass.afterStruct?.(node.struct, place) ?? []),
      ];
    case "optional":
      return [
        ...pass.selector(place, 1),
        ...when(`${pass.selected(place)} === 1`, walk(pass, node.inner, place.plus(1))),
      ];
    case "oneof":
      return [
        ...pass.selector(place, node.cases.length),
        ...node.cases.flatMap((field, index) =>
          when(`${pass.selected(place)} === ${index + 1}`, walk(pass, field.node, place.plus(field.offset))),
        ),
      ];
    case "list":
      return [
        ...pass.selector(place, node.maxCount),
        ...forEach(place, pass.selected(place), walk(pass, node.element, place.element(node.element.cells))),
      ];
    default:
      return pass.leaf(node, place);
  }
}

/** Wraps each narrower audience's code in a test of the viewer's level. */
export function byAudience(fields: readonly Field[], emit: (fields: Field[]) => Lines): Lines {
  return [0, 1, 2].flatMap((audience) => {
    const lines = emit(fields.filter((field) => field.audience === audience));
    return audience === 0 ? lines : when(`audience >= ${audience}`, lines);
  });
}
