// Lists of rooms, and those who watch them. Tick is asked now and then, so that it never has to announce a change.
import type { Scheduler } from "../platform/client-platform.ts";
import { sameBytes } from "../protocol/netcode/byte-cursor.ts";
import { type Answer, encodeAnswer, type Visitor } from "./answers.ts";
import type { RoomBroker } from "./room-broker.ts";

const POLL_MS = 500;

interface Watch {
  /** Each with the list that it was last sent. */
  readonly visitors: Map<Visitor, Uint8Array | undefined>;
  cancelPoll(): void;
}

export class RoomLists {
  readonly #broker: RoomBroker;
  readonly #scheduler: Scheduler;
  readonly #watches = new Map<number, Watch>();

  constructor(broker: RoomBroker, scheduler: Scheduler) {
    this.#broker = broker;
    this.#scheduler = scheduler;
  }

  async list(roomType: number, name: string): Promise<Answer> {
    return { case: "roomList", value: { roomType: name, rooms: await this.#broker.list(roomType) } };
  }

  watch(roomType: number, name: string, visitor: Visitor): void {
    const watch = this.#watches.get(roomType) ?? { visitors: new Map(), cancelPoll: () => {} };
    const poll = async (): Promise<void> => {
      watch.cancelPoll = this.#scheduler.after(POLL_MS, poll);
      const message = encodeAnswer(await this.list(roomType, name));
      for (const [other, sent] of watch.visitors) {
        if (sent && sameBytes(sent, message)) continue;
        watch.visitors.set(other, message);
        other.send(message);
      }
    };
    watch.visitors.set(visitor, undefined);
    if (!this.#watches.has(roomType)) void poll();
    this.#watches.set(roomType, watch);
  }

  /** Of one type, or of all. */
  unwatch(visitor: Visitor, onlyType?: number): void {
    for (const [roomType, watch] of this.#watches) {
      if (roomType !== (onlyType ?? roomType) || !watch.visitors.delete(visitor) || watch.visitors.size > 0) continue;
      watch.cancelPoll();
      this.#watches.delete(roomType);
    }
  }
}
