import type { DescField, DescMessage } from "@bufbuild/protobuf";

// Field numbers of descriptor.proto, of which the paths in source info are made.
const FILE_MESSAGES = 4;
const MESSAGE_FIELDS = 2;
const MESSAGE_NESTED = 3;

type Declaration = DescMessage | DescField;

function pathOf(desc: Declaration): number[] {
  if (desc.kind === "field")
    return [...pathOf(desc.parent), MESSAGE_FIELDS, desc.parent.proto.field.indexOf(desc.proto)];
  if (desc.parent) return [...pathOf(desc.parent), MESSAGE_NESTED, desc.parent.proto.nestedType.indexOf(desc.proto)];
  return [FILE_MESSAGES, desc.file.proto.messageType.indexOf(desc.proto)];
}

export const displayName = (desc: Declaration): string =>
  desc.kind === "field" ? `${desc.parent.name}.${desc.name}` : desc.name;

/** A mistake in a schema. Its message is `file:line:column: Message.field: what is wrong, and what to write`. */
export class SchemaProblem extends Error {
  constructor(desc: Declaration, advice: string) {
    const { proto } = desc.kind === "field" ? desc.parent.file : desc.file;
    const path = pathOf(desc).join();
    const [line = 0, column = 0] = proto.sourceCodeInfo?.location.find((at) => at.path.join() === path)?.span ?? [];
    super(`${proto.name}:${line + 1}:${column + 1}: ${displayName(desc)}: ${advice}`);
  }
}

/** Collects mistakes, so that one run reports them all. */
export class Problems {
  readonly #messages = new Set<string>();

  /** Gives undefined if `work` throws a SchemaProblem, which is kept. */
  attempt<Result>(work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof SchemaProblem)) throw error;
      this.#messages.add(error.message);
      return undefined;
    }
  }

  get report(): string {
    return [...this.#messages].join("\n");
  }
}
