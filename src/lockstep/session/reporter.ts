// All that a peer sends.
import { lowBits } from "../../protocol/sequence.ts";
import { type Channel, packReport, type ReportBody } from "../control.ts";
import { RESEND_MS } from "../limits.ts";
import { ECHO_BITS, HELD_BITS, packetWriter, TICK_BITS } from "../packets.ts";
import type { MatchClock } from "./match-clock.ts";
import type { OwnInputs } from "./own-inputs.ts";

const CHECKSUM_GAP_MS = 250;
const MAX_CHECKSUMS_AT_ONCE = 256;

export class Reporter {
  readonly #channel: Channel;
  readonly #clock: MatchClock;
  readonly #inputs: OwnInputs;
  readonly #writer = packetWriter();
  readonly #checksums = { welcomeNumber: 0, firstTick: 0, values: [] as number[] };
  #checksumsAtMs = Number.NEGATIVE_INFINITY;
  #sentAtMs = Number.NEGATIVE_INFINITY;
  #sentInputs = 0;

  constructor(channel: Channel, clock: MatchClock, inputs: OwnInputs) {
    this.#channel = channel;
    this.#clock = clock;
    this.#inputs = inputs;
  }

  report(body: ReportBody): void {
    this.#channel.sendControl(packReport(body));
  }

  restartChecksums(welcomeNumber: number, firstTick: number): void {
    Object.assign(this.#checksums, { welcomeNumber, firstTick, values: [] });
  }

  addChecksum(checksum: number): void {
    if (this.#checksums.values.push(checksum) >= MAX_CHECKSUMS_AT_ONCE) this.#sendChecksums();
  }

  /** Sends what is due. `nextFrame` is undefined while the peer has no state. */
  flush(nextFrame: number | undefined, nowMs: number): void {
    if (this.#checksums.values.length > 0 && nowMs - this.#checksumsAtMs >= CHECKSUM_GAP_MS) {
      this.#checksumsAtMs = nowMs;
      this.#sendChecksums();
    }
    if (this.#inputs.next === this.#sentInputs && nowMs - this.#sentAtMs < RESEND_MS) return;
    this.#sentInputs = this.#inputs.next;
    this.#sentAtMs = nowMs;
    const writer = this.#writer;
    const heldMs = Math.round(nowMs - this.#clock.heardAtMs);
    writer.position = 0;
    if (writer.writeFlag(heldMs < 2 ** HELD_BITS)) {
      writer.write(lowBits(this.#clock.stampMs, ECHO_BITS), ECHO_BITS);
      writer.write(heldMs, HELD_BITS);
    }
    if (writer.writeFlag(nextFrame !== undefined)) writer.write(nextFrame as number, TICK_BITS);
    if (nextFrame === undefined) writer.writeFlag(false);
    else this.#inputs.write(writer);
    this.#channel.sendPacket(writer.bytes.subarray(0, writer.align()));
  }

  #sendChecksums(): void {
    const checksums = this.#checksums;
    this.report({ case: "checksums", value: checksums });
    checksums.firstTick += checksums.values.length;
    checksums.values.length = 0;
  }
}
