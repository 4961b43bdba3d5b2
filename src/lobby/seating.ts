// Turns a client's wish for a seat into a reservation on the tick thread and a connect token.
import type { Join, Resume } from "../../gen/tickwire/lobby_pb.ts";
import type { Game } from "../game/definition.ts";
import { Refusal } from "../game/errors.ts";
import type { Player, ServiceContext } from "../game/services.ts";
import type { PipelineConfig } from "../pipeline/config.ts";
import type { SeatAnswer, SeatRequest } from "../pipeline/control.ts";
import type { SeatInit } from "./answers.ts";
import { requireSameSchema, unpackOptions } from "./compatibility.ts";
import type { RoomBroker } from "./room-broker.ts";
import { bounded } from "./text.ts";
import type { TokenIssuer } from "./token-issuer.ts";

const MAX_KEY_LENGTH = 256;
const MAX_RESUME_SECRETS = 4;

/** A join that has passed every check but the room's own. */
export type Application = Omit<SeatRequest, "resumeSecret">;

export interface SeatingSetup {
  readonly game: Game;
  readonly config: PipelineConfig;
  readonly broker: RoomBroker;
  readonly issuer: TokenIssuer;
  readonly context: ServiceContext;
  randomBytes(length: number): Uint8Array;
}

export class Seating {
  readonly #setup: SeatingSetup;

  constructor(setup: SeatingSetup) {
    this.#setup = setup;
  }

  typeNamed(name: string): number {
    const names = this.#setup.config.rooms.map((spec) => spec.name);
    if (names.includes(name)) return names.indexOf(name);
    throw new Refusal("unknown-room-type", `there is no room type "${name}". The server has: ${names.join(", ")}`);
  }

  async review(join: Join, player: Player): Promise<Application> {
    const { game, config, broker, context } = this.#setup;
    const { target, spectate } = join;
    const roomId = target.case === "roomId" ? target.value : undefined;
    const key = target.case === "key" ? bounded("a key", target.value, MAX_KEY_LENGTH) : undefined;
    const roomType = roomId === undefined ? this.typeNamed(join.roomType) : await broker.roomTypeOf(roomId);
    if (roomType === undefined) throw new Refusal("room-not-found", `there is no room ${roomId}`);

    const { name } = config.rooms[roomType];
    const definition = game.rooms[name].$definition;
    requireSameSchema(join, name, definition.schema);
    const options = unpackOptions(join, definition.options);
    const admission = structuredClone(
      await definition.admit?.({ player, options, roomType: name, roomId, key, spectate }, context),
    );
    const create = target.case === "create" && target.value;
    return {
      roomType,
      roomId,
      key,
      create,
      isPrivate: create && join.isPrivate,
      spectate,
      team: undefined,
      player,
      options,
      admission,
    };
  }

  async seat(application: Application): Promise<SeatInit> {
    const resumeSecret = this.#newSecret();
    return this.#issue(await this.#setup.broker.reserve({ ...application, resumeSecret }), resumeSecret);
  }

  /** The secret alone is the proof, so that a resume needs no sign-in and takes one round trip. */
  async resume({ roomId, secrets, isFresh, fingerprint }: Resume): Promise<SeatInit> {
    const nextSecret = this.#newSecret();
    const answer = await this.#setup.broker.resume({
      roomId,
      secrets: secrets.slice(0, MAX_RESUME_SECRETS),
      nextSecret,
      isFresh,
      fingerprint,
    });
    return this.#issue(answer, nextSecret);
  }

  #newSecret(): string {
    return this.#setup.randomBytes(16).toHex();
  }

  #issue(answer: Exclude<SeatAnswer, { kind: "needs-memory" }>, resumeSecret: string): SeatInit {
    if (answer.kind === "refused") throw new Refusal(answer.code, answer.message);
    const { name, tickRate, sendRate, inputName, reconnectMs } = this.#setup.config.rooms[answer.claim.roomType];
    const connectToken = this.#setup.issuer.issue(answer.claim);
    return {
      connectToken,
      roomId: answer.roomId,
      roomType: name,
      tickRate,
      sendRate,
      inputName,
      resumeSecret,
      reconnectMs,
    };
  }
}
