// Requests and answers over the lobby's WebSocket.
import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { type LobbyAnswer, LobbyAnswerSchema, LobbyRequestSchema } from "../../gen/tickwire/lobby_pb.ts";
import type { ClientPlatform, LobbyChannel } from "../platform/client-platform.ts";
import { LOBBY_PATH } from "../protocol/wire.ts";
import { TickwireError } from "./errors.ts";

const ANSWER_TIMEOUT_MS = 15_000;

type Request = NonNullable<MessageInitShape<typeof LobbyRequestSchema>["body"]>;
type Answer = LobbyAnswer["body"];

export function lobbyUrl(base: string | URL): URL {
  const url = URL.canParse(String(base)) ? new URL(base) : undefined;
  if (!url || !/^(http|ws)s?:$/.test(url.protocol)) {
    throw new TypeError(`"${base}" is not a server's URL. Give one such as http://127.0.0.1:8080`);
  }
  url.protocol = url.protocol.replace("http", "ws");
  url.pathname = url.pathname.replace(/\/$/, "") + LOBBY_PATH;
  return url;
}

export class LobbyCalls {
  readonly url: URL;
  readonly #platform: ClientPlatform;
  readonly #channel: LobbyChannel;
  readonly #opened = Promise.withResolvers<void>();
  readonly #waiting = new Map<number, PromiseWithResolvers<Answer>>();
  #failure: TickwireError | undefined;
  #nextId = 1;

  constructor(url: URL, platform: ClientPlatform) {
    this.url = url;
    this.#platform = platform;
    this.#channel = platform.openLobby(url, {
      opened: () => this.#opened.resolve(),
      received: (message) => this.#receive(message),
      closed: () => this.#fail("unreachable", `there is no connection to the lobby at ${url.host}`),
    });
  }

  async call<Case extends Answer["case"]>(
    body: Request,
    expected: Case,
  ): Promise<Extract<Answer, { case: Case }>["value"]> {
    if (this.#failure) throw this.#failure;
    const id = this.#nextId++;
    const waiter = Promise.withResolvers<Answer>();
    const message = toBinary(LobbyRequestSchema, create(LobbyRequestSchema, { id, body }));
    const cancelTimeout = this.#platform.after(ANSWER_TIMEOUT_MS, () =>
      waiter.reject(new TickwireError("unreachable", `the lobby at ${this.url.host} did not answer`)),
    );
    this.#waiting.set(id, waiter);
    this.#opened.promise.then(() => this.#failure ?? this.#channel.send(message));
    try {
      const answer = await waiter.promise;
      if (answer.case === "failure") throw new TickwireError(answer.value.code, answer.value.message);
      if (answer.case !== expected) throw new TickwireError("update-required", "the lobby gave an unknown answer");
      return answer.value as never;
    } finally {
      cancelTimeout();
      this.#waiting.delete(id);
    }
  }

  close(): void {
    this.#fail("closed", "the lobby has been closed");
  }

  #receive(message: Uint8Array): void {
    try {
      const { id, body } = fromBinary(LobbyAnswerSchema, message);
      this.#waiting.get(id)?.resolve(body);
    } catch {
      this.#fail("unreachable", `what answers at ${this.url.host} is not a Tickwire lobby`);
    }
  }

  #fail(code: string, message: string): void {
    if (this.#failure) return;
    this.#failure = new TickwireError(code, message);
    for (const waiter of this.#waiting.values()) waiter.reject(this.#failure);
    this.#channel.close();
  }
}
