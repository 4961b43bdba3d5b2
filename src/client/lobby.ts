import type { ClientPlatform } from "../platform/client-platform.ts";
import { MessageScratch } from "../protocol/messages.ts";
import { readConnectToken } from "../protocol/netcode/tokens.ts";
import { PROTOCOL_ID, RELAY_PATH, WIRE_VERSION } from "../protocol/wire.ts";
import { type InitOf, type InputType, type JoinOptionsType, type Messages, Schema } from "../runtime/schema.ts";
import { TickwireError } from "./errors.ts";
import { LobbyCalls, lobbyUrl } from "./lobby-calls.ts";
import type { PredictionOptions } from "./prediction-options.ts";
import { ClientRoom } from "./room.ts";
import { Session } from "./session.ts";
import { Switches } from "./switches.ts";

export interface ConnectOptions<Types extends Messages> {
  /** That of the rooms to be joined. A join can give another. */
  readonly schema: Schema<Types>;
  readonly name?: string;
  /** Passed to the game's `authenticate`. */
  readonly credential?: string;
}

export interface JoinOptions<Types extends Messages, World = undefined> extends PredictionOptions<Types, World> {
  /** "auto", the default, is UDP or WebRTC where that works, and otherwise a WebSocket. */
  readonly transport?: "auto" | "websocket";
  /** What `room.switches` starts as. */
  readonly switches?: Partial<Switches>;
  readonly schema?: Schema<Types>;
  /** The room type's KIND_JOIN_OPTIONS message. */
  readonly options?: NoInfer<InitOf<Extract<Types[keyof Types], JoinOptionsType>>>;
}

export interface RoomListing {
  readonly id: string;
  readonly players: number;
  readonly maxPlayers: number;
  readonly locked: boolean;
}

type Target = { case: "roomId" | "key"; value: string } | { case: "create"; value: true } | { case: undefined };

export class Lobby<Default extends Messages = Messages> {
  readonly playerId: string;
  readonly name: string;
  readonly #calls: LobbyCalls;
  readonly #schema: Schema;
  readonly #platform: ClientPlatform;

  /** @internal */
  static async $connect<Types extends Messages>(
    url: string | URL,
    { schema, name = "", credential = "" }: ConnectOptions<Types>,
    platform: ClientPlatform,
  ): Promise<Lobby<Types>> {
    if (!(schema instanceof Schema))
      throw new TypeError("connect needs a schema: import it from gen/<folder>/schema.ts");
    const calls = new LobbyCalls(lobbyUrl(url), platform);
    try {
      const welcome = await calls.call(
        { case: "hello", value: { wireVersion: WIRE_VERSION, name, credential } },
        "welcome",
      );
      return new Lobby(welcome, calls, schema, platform);
    } catch (error) {
      calls.close();
      throw error;
    }
  }

  private constructor(
    player: { playerId: string; name: string },
    calls: LobbyCalls,
    schema: Schema,
    platform: ClientPlatform,
  ) {
    this.playerId = player.playerId;
    this.name = player.name;
    this.#calls = calls;
    this.#schema = schema;
    this.#platform = platform;
  }

  /** Takes a seat in an open room, or in a new one. With a key, in the one room that has that key. */
  join<Types extends Messages = Default, World = undefined>(
    roomType: string,
    how: JoinOptions<Types, World> & { readonly key?: string } = {},
  ): Promise<ClientRoom<Types>> {
    return this.#join(roomType, how.key === undefined ? { case: undefined } : { case: "key", value: how.key }, how);
  }

  joinById<Types extends Messages = Default, World = undefined>(
    roomId: string,
    how: JoinOptions<Types, World> = {},
  ): Promise<ClientRoom<Types>> {
    return this.#join("", { case: "roomId", value: roomId }, how);
  }

  /** Makes a room, and takes a seat in it. */
  create<Types extends Messages = Default, World = undefined>(
    roomType: string,
    how: JoinOptions<Types, World> = {},
  ): Promise<ClientRoom<Types>> {
    return this.#join(roomType, { case: "create", value: true }, how);
  }

  /** Rooms that have a key are not listed. */
  async list(roomType: string): Promise<RoomListing[]> {
    const { rooms } = await this.#calls.call({ case: "listRooms", value: { roomType } }, "roomList");
    return rooms.map(({ id, players, maxPlayers, locked }) => ({ id, players, maxPlayers, locked }));
  }

  /** The rooms that were joined stay open. */
  close(): void {
    this.#calls.close();
  }

  async #join<Types extends Messages, World>(
    roomType: string,
    target: Target,
    how: JoinOptions<Types, World>,
  ): Promise<ClientRoom<Types>> {
    const schema = how.schema ?? this.#schema;
    const switches = Object.assign(new Switches(), how.switches);
    const types = Object.values(schema.messages);
    const messageFingerprints = Object.fromEntries(types.map((type) => [type.name, type.fingerprint]));
    const join = {
      roomType,
      target,
      fingerprint: schema.fingerprint,
      messageFingerprints,
      options: packOptions(schema, how.options),
    };
    const seat = await this.#calls.call({ case: "join", value: join }, "seat");
    const token = readConnectToken(seat.connectToken);
    if (token?.protocolId !== PROTOCOL_ID)
      throw new TickwireError("update-required", "the lobby gave an unknown kind of token");
    const relayUrl = new URL(`.${RELAY_PATH}`, this.#calls.url);
    const session = await Session.open({
      platform: this.#platform,
      token,
      route: { server: token.endpoints[0], relayUrl, transport: how.transport ?? "auto" },
      schema,
      inputType: seat.inputName ? (schema.messages[seat.inputName] as InputType) : undefined,
      tickRate: seat.tickRate,
      sendRate: seat.sendRate,
      prediction: how as PredictionOptions,
      switches,
    });
    return new ClientRoom(seat, session, switches);
  }
}

/** The client does not know which of a schema's options messages a room type takes, so it packs each. */
function packOptions(schema: Schema, options: unknown): Record<string, Uint8Array> {
  const scratch = new MessageScratch();
  const packed: Record<string, Uint8Array> = {};
  for (const type of Object.values(schema.messages)) {
    if (type.kind !== "join-options") continue;
    const length = scratch.encode(undefined, type, options);
    packed[type.name] = scratch.writer.bytes.slice(0, length);
  }
  return packed;
}
