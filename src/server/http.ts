// The HTTP port: health, the two WebSockets and the game's routes. And the admin port.
import type { Server, ServerWebSocket } from "bun";
import { Hono } from "hono";
import type { Registry } from "prom-client";
import { Refusal } from "../game/refusal.ts";
import { type LobbyHost, LobbySession, MAX_LOBBY_MESSAGE_BYTES } from "../lobby/lobby-session.ts";
import { LOBBY_PATH, RELAY_PATH } from "../protocol/wire.ts";
import { bindError } from "./errors.ts";
import type { Gateway } from "./gateway/gateway.ts";
import type { Settings } from "./settings.ts";

const SIGN_IN_TIMEOUT_MS = 20_000;
const POLICY_VIOLATION = 1008;

export interface Health {
  /** Each gives what is wrong, if anything is. */
  whyUnhealthy(): string | undefined;
  whyUnready(): string | undefined;
}

interface Conversation {
  message(message: string | Uint8Array): void;
  closed(): void;
}

interface Visit {
  begin(socket: Socket): Conversation;
  conversation?: Conversation;
}

type Socket = ServerWebSocket<Visit>;

export type HttpServer = Pick<Server<unknown>, "port" | "stop">;

function createApp({ game, context, report }: LobbyHost, health: Health): Hono {
  const app = new Hono();
  const verdict = (fault: string | undefined): Response =>
    new Response(`${fault ?? "ok"}\n`, { status: fault ? 503 : 200 });
  app.get("/healthz", () => verdict(health.whyUnhealthy()));
  app.get("/readyz", () => verdict(health.whyUnready()));
  for (const [key, route] of Object.entries(game.services?.routes ?? {})) {
    const [method, path] = key.split(" ");
    app.on(method, path, async ({ req }) => {
      try {
        return await route(req.raw, { ...context, params: req.param() });
      } catch (error) {
        if (error instanceof Refusal)
          return Response.json({ code: error.code, message: error.message }, { status: 400 });
        report(`the route ${key}`, error);
        return Response.json({ code: "internal", message: "the route failed" }, { status: 500 });
      }
    });
  }
  return app;
}

function visitLobby(socket: Socket, session: LobbySession): Conversation {
  const signInTimer = setTimeout(() => {
    if (!session.isSignedIn) socket.close(POLICY_VIOLATION, "no hello was accepted");
  }, SIGN_IN_TIMEOUT_MS);
  return {
    async message(message) {
      if (typeof message === "string") socket.close(POLICY_VIOLATION, "the lobby takes binary messages");
      else socket.send(await session.answer(message));
    },
    closed: () => clearTimeout(signInTimer),
  };
}

export function listenHttp(
  { host, httpPort }: Settings,
  lobby: LobbyHost,
  gateway: Gateway,
  health: Health,
): HttpServer {
  const app = createApp(lobby, health);
  try {
    return Bun.serve<Visit>({
      hostname: host,
      port: httpPort,
      reusePort: false,
      fetch(request, server) {
        const { pathname, hostname } = new URL(request.url);
        if (pathname !== LOBBY_PATH && pathname !== RELAY_PATH) return app.fetch(request);
        if (pathname === RELAY_PATH && gateway.isFull) return new Response("the server is full\n", { status: 503 });
        const visitor = { headers: new Headers(request.headers), address: server.requestIP(request)?.address ?? "" };
        const begin = (socket: Socket): Conversation =>
          pathname === LOBBY_PATH
            ? visitLobby(socket, new LobbySession(lobby, visitor))
            : gateway.open(socket, visitor.address, hostname.replace(/^\[|\]$/g, ""));
        return server.upgrade(request, { data: { begin } })
          ? undefined
          : new Response("this is a WebSocket\n", { status: 426 });
      },
      websocket: {
        maxPayloadLength: MAX_LOBBY_MESSAGE_BYTES,
        backpressureLimit: 2 ** 20,
        closeOnBackpressureLimit: true,
        open(socket) {
          socket.data.conversation = socket.data.begin(socket);
        },
        message: (socket, message) => socket.data.conversation?.message(message),
        close: (socket) => socket.data.conversation?.closed(),
      },
    });
  } catch (error) {
    throw bindError(error, "TCP", host, httpPort, "--http-port");
  }
}

export const ADMIN_HOST = "127.0.0.1";

export function listenAdmin({ adminPort }: Settings, metrics: Registry): HttpServer {
  const app = new Hono().get(
    "/metrics",
    async () => new Response(await metrics.metrics(), { headers: { "content-type": metrics.contentType } }),
  );
  try {
    return Bun.serve({ hostname: ADMIN_HOST, port: adminPort, reusePort: false, fetch: app.fetch });
  } catch (error) {
    throw bindError(error, "TCP", ADMIN_HOST, adminPort, "--admin-port");
  }
}
