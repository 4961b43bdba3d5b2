// Named groups, with chat and presence. A group exists while it has members.
import type { GroupAction } from "../../gen/tickwire/lobby_pb.ts";
import { Refusal } from "../game/errors.ts";
import type { Player } from "../game/services.ts";
import { type Answer, DONE, encodeAnswer, type Visitor } from "./answers.ts";
import { bounded, plainLine } from "./text.ts";

const MAX_NAME_LENGTH = 128;
const MAX_CHAT_LENGTH = 500;
const MAX_MEMBERS = 1000;
const MAX_GROUPS_EACH = 16;

export class Groups {
  readonly #byName = new Map<string, Set<Visitor>>();
  readonly #joined = new Map<Visitor, Set<string>>();

  /** A player with two connections is one member. */
  membersOf(group: string): Player[] {
    return [...new Map([...(this.#byName.get(group) ?? [])].map(({ player }) => [player.id, player])).values()];
  }

  has(visitor: Visitor, group: string): boolean {
    return this.#joined.get(visitor)?.has(group) === true;
  }

  requireMember(visitor: Visitor, group: string): void {
    if (!this.has(visitor, group)) throw new Refusal("not-a-member", "join the group first");
  }

  handle(visitor: Visitor, { group, action }: GroupAction): Answer {
    if (action.case === "join") return this.#join(visitor, bounded("a group's name", group, MAX_NAME_LENGTH));
    this.requireMember(visitor, group);
    if (action.case === "leave") {
      this.#leave(visitor, group);
    } else {
      const text = action.case === "say" ? plainLine("a chat message", action.value, MAX_CHAT_LENGTH) : "";
      if (text === "") throw new Refusal("bad-request", "there is nothing to say");
      this.#tell(group, { case: "chat", value: { group, from: visitor.player, text } });
    }
    return DONE;
  }

  leaveAll(visitor: Visitor): void {
    for (const group of this.#joined.get(visitor) ?? []) this.#leave(visitor, group);
    this.#joined.delete(visitor);
  }

  #join(visitor: Visitor, group: string): Answer {
    const members = this.#byName.get(group) ?? new Set();
    const joined = this.#joined.get(visitor) ?? new Set();
    if (!members.has(visitor)) {
      if (members.size >= MAX_MEMBERS) throw new Refusal("group-full", `the group already has ${MAX_MEMBERS} members`);
      if (joined.size >= MAX_GROUPS_EACH)
        throw new Refusal("bad-request", `one connection is in at most ${MAX_GROUPS_EACH} groups`);
      this.#announce(visitor, group, true);
      this.#byName.set(group, members.add(visitor));
      this.#joined.set(visitor, joined.add(group));
    }
    return { case: "members", value: { members: this.membersOf(group) } };
  }

  #leave(visitor: Visitor, group: string): void {
    this.#joined.get(visitor)?.delete(group);
    this.#byName.get(group)?.delete(visitor);
    if (this.#byName.get(group)?.size === 0) this.#byName.delete(group);
    this.#announce(visitor, group, false);
  }

  /** Call while the visitor is outside the group. */
  #announce({ player }: Visitor, group: string, isPresent: boolean): void {
    if ([...(this.#byName.get(group) ?? [])].some((other) => other.player.id === player.id)) return;
    this.#tell(group, { case: "presence", value: { group, member: player, isPresent } });
  }

  #tell(group: string, answer: Answer): void {
    const message = encodeAnswer(answer);
    for (const member of this.#byName.get(group) ?? []) member.send(message);
  }
}
