// One client's conversation with the lobby, over any transport that carries whole messages.
import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import {
  type Hello,
  type Join,
  LobbyAnswerSchema,
  type LobbyRequest,
  LobbyRequestSchema,
} from "../../gen/tickwire/lobby_pb.ts";
import type { Game } from "../game/definition.ts";
import { Refusal } from "../game/refusal.ts";
import type { Credentials, Player, ServiceContext } from "../game/services.ts";
import type { Clock, PipelineConfig } from "../pipeline/config.ts";
import { TokenBucket } from "../protocol/token-bucket.ts";
import { WIRE_VERSION } from "../protocol/wire.ts";
import { requireSameSchema, unpackOptions } from "./compatibility.ts";
import type { RoomBroker } from "./room-broker.ts";
import type { ReportError } from "./services.ts";
import type { TokenIssuer } from "./token-issuer.ts";

export const MAX_LOBBY_MESSAGE_BYTES = 64 * 1024;
const MAX_NAME_LENGTH = 64;
const MAX_KEY_LENGTH = 256;
/** Each join holds a seat until its token expires, so one connection cannot ask for many. */
const REQUESTS_PER_SECOND = 2;
const REQUEST_BURST = 20;

type Answer = NonNullable<MessageInitShape<typeof LobbyAnswerSchema>["body"]>;

/** What all sessions share. */
export interface LobbyHost {
  readonly game: Game;
  readonly config: PipelineConfig;
  readonly clock: Clock;
  readonly broker: RoomBroker;
  readonly issuer: TokenIssuer;
  readonly context: ServiceContext;
  readonly report: ReportError;
  randomBytes(length: number): Uint8Array;
}

export type Visitor = Pick<Credentials, "headers" | "address">;

export class LobbySession {
  readonly #host: LobbyHost;
  readonly #visitor: Visitor;
  readonly #limit = new TokenBucket(REQUESTS_PER_SECOND, REQUEST_BURST);
  #player: Player | undefined;
  #hasGreeted = false;

  constructor(host: LobbyHost, visitor: Visitor) {
    this.#host = host;
    this.#visitor = visitor;
  }

  get isSignedIn(): boolean {
    return this.#player !== undefined;
  }

  /** Never rejects: every fault becomes an answer. */
  async answer(message: Uint8Array): Promise<Uint8Array> {
    let id = 0;
    let body: Answer;
    try {
      const request = parse(message);
      id = request.id;
      body = await this.#handle(request);
    } catch (error) {
      if (!(error instanceof Refusal)) this.#host.report("the lobby", error);
      const refusal =
        error instanceof Refusal ? error : new Refusal("internal", "the server failed to handle the request");
      body = { case: "failure", value: { code: refusal.code, message: refusal.message } };
    }
    return toBinary(LobbyAnswerSchema, create(LobbyAnswerSchema, { id, body }));
  }

  async #handle({ body }: LobbyRequest): Promise<Answer> {
    if (!this.#limit.take(this.#host.clock.nowMs())) throw new Refusal("rate-limited", "too many lobby requests");
    if (body.case === "hello") return this.#greet(body.value);
    if (!this.#player) throw new Refusal("unauthorised", "say hello first");
    if (body.case === "join") return this.#join(body.value, this.#player);
    if (body.case !== "listRooms") throw new Refusal("bad-request", "this server does not know that request");
    return { case: "roomList", value: { rooms: await this.#host.broker.list(this.#typeNamed(body.value.roomType)) } };
  }

  async #greet({ wireVersion, name, credential }: Hello): Promise<Answer> {
    const { game, context, randomBytes } = this.#host;
    if (this.#hasGreeted) throw new Refusal("bad-request", "a connection says hello once");
    this.#hasGreeted = true;
    if (wireVersion !== WIRE_VERSION) {
      throw new Refusal(
        "update-required",
        `the client speaks wire version ${wireVersion}, and the server ${WIRE_VERSION}`,
      );
    }
    if (name.length > MAX_NAME_LENGTH)
      throw new Refusal("bad-request", `a name has at most ${MAX_NAME_LENGTH} characters`);
    const authenticate = game.services?.authenticate;
    const player = authenticate
      ? await authenticate({ ...this.#visitor, credential, name }, context)
      : { id: `guest-${randomBytes(12).toHex()}`, name: name || "Guest" };
    if (!player) throw new Refusal("unauthorised", "the game did not accept these credentials");
    if (typeof player.id !== "string" || typeof player.name !== "string") {
      throw new TypeError("authenticate must give a player whose id and name are strings, or undefined");
    }
    this.#player = player;
    return { case: "welcome", value: { playerId: player.id, name: player.name } };
  }

  async #join(join: Join, player: Player): Promise<Answer> {
    const { game, config, broker, issuer, context } = this.#host;
    const { target } = join;
    const roomId = target.case === "roomId" ? target.value : undefined;
    const key = target.case === "key" ? target.value : undefined;
    if (key && key.length > MAX_KEY_LENGTH)
      throw new Refusal("bad-request", `a key has at most ${MAX_KEY_LENGTH} characters`);
    const roomType = roomId === undefined ? this.#typeNamed(join.roomType) : await broker.roomTypeOf(roomId);
    if (roomType === undefined) throw new Refusal("room-not-found", `there is no room ${roomId}`);

    const { name, tickRate, sendRate, inputName = "" } = config.rooms[roomType];
    const definition = game.rooms[name].$definition;
    requireSameSchema(join, name, definition.schema);
    const options = unpackOptions(join, definition.options);
    const admission = await definition.admit?.({ player, options, roomType: name, roomId, key }, context);
    const seat = await broker.reserve({
      roomType,
      roomId,
      key,
      create: target.case === "create" && target.value,
      player: { id: player.id, name: player.name },
      options,
      admission: structuredClone(admission),
    });
    if (seat.kind === "refused") throw new Refusal(seat.code, seat.message);
    const connectToken = issuer.issue({ ticket: seat.ticket, sender: seat.sender, roomType });
    return {
      case: "seat",
      value: { connectToken, roomId: seat.roomId, roomType: name, tickRate, sendRate, inputName },
    };
  }

  #typeNamed(name: string): number {
    const names = this.#host.config.rooms.map((spec) => spec.name);
    if (names.includes(name)) return names.indexOf(name);
    throw new Refusal("unknown-room-type", `there is no room type "${name}". The server has: ${names.join(", ")}`);
  }
}

function parse(message: Uint8Array): LobbyRequest {
  try {
    return fromBinary(LobbyRequestSchema, message);
  } catch {
    throw new Refusal("bad-request", "that is not a LobbyRequest");
  }
}
