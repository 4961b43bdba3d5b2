// An HTTP port with WebSockets, on Bun or Deno.
import { deno } from "./deno.ts";

/** A socket whose client has stopped reading is closed, and queues no more. */
const MAX_UNSENT_BYTES = 2 ** 20;
const TOO_BIG = 1009;

export interface Socket {
  send(message: Uint8Array | string): unknown;
  close(code?: number, reason?: string): void;
}

export interface Conversation {
  receive(message: string | Uint8Array): void;
  closed(): void;
}

/** Called once the WebSocket is open. Gives undefined if it has closed it again. */
export type Begin = (socket: Socket) => Conversation | undefined;

export interface HttpOptions {
  readonly host: string;
  readonly port: number;
  readonly tls?: { readonly cert: string; readonly key: string } | undefined;
  /** A longer WebSocket message closes its socket. */
  readonly maxMessageBytes?: number;
  fetch(request: Request): Response | Promise<Response>;
  /** Gives a `Begin` if the request's path is that of a WebSocket. */
  socketAt?(request: Request, peerAddress: string): Begin | undefined;
}

export interface HttpListener {
  readonly port: number;
  /** Cuts off what is still open. */
  stop(): void;
}

const notUpgraded = (): Response => new Response("this is a WebSocket\n", { status: 426 });

function listenOnBun({ host, port, tls, maxMessageBytes, fetch, socketAt }: HttpOptions): HttpListener {
  const server = Bun.serve<{ begin: Begin; conversation?: Conversation | undefined }>({
    hostname: host,
    port,
    reusePort: false,
    development: false,
    tls,
    fetch(request, own) {
      const begin = socketAt?.(request, own.requestIP(request)?.address ?? "");
      if (!begin) return fetch(request);
      return own.upgrade(request, { data: { begin } }) ? undefined : notUpgraded();
    },
    websocket: {
      maxPayloadLength: maxMessageBytes,
      idleTimeout: 0,
      backpressureLimit: MAX_UNSENT_BYTES,
      closeOnBackpressureLimit: true,
      open(socket) {
        socket.data.conversation = socket.data.begin(socket);
      },
      message: (socket, message) => socket.data.conversation?.receive(message),
      close: (socket) => socket.data.conversation?.closed(),
    },
  });
  return { port: server.port as number, stop: () => void server.stop(true) };
}

/** Gives a standard WebSocket the manners of Bun's: limits, and no error for a send after the close. */
function converse(socket: WebSocket, begin: Begin, maxMessageBytes: number, open: Set<WebSocket>): void {
  let conversation: Conversation | undefined;
  socket.binaryType = "arraybuffer";
  socket.onopen = () => {
    open.add(socket);
    conversation = begin({
      send(message) {
        if (socket.bufferedAmount > MAX_UNSENT_BYTES) socket.close();
        // A copy, since the bytes may be in shared memory that is about to be used again.
        if (socket.readyState === WebSocket.OPEN)
          socket.send(typeof message === "string" ? message : new Uint8Array(message));
      },
      close: (code, reason) => socket.close(code, reason),
    });
  };
  socket.onmessage = ({ data }) => {
    const message = typeof data === "string" ? data : new Uint8Array(data);
    if (message.length > maxMessageBytes) socket.close(TOO_BIG);
    else if (socket.readyState === WebSocket.OPEN) conversation?.receive(message);
  };
  socket.onerror = socket.onclose = () => {
    if (open.delete(socket)) conversation?.closed();
  };
}

export function listen(options: HttpOptions): HttpListener {
  if (!deno) return listenOnBun(options);
  const { serve, upgradeWebSocket } = deno;
  const { host, port, tls, maxMessageBytes = 0, fetch, socketAt } = options;
  const open = new Set<WebSocket>();
  const stopping = new AbortController();
  const where = { hostname: host, port, ...tls, signal: stopping.signal, onListen(): void {} };
  const { addr } = serve(where, (request, { remoteAddr }) => {
    const begin = socketAt?.(request, remoteAddr.hostname);
    if (!begin) return fetch(request);
    try {
      const { socket, response } = upgradeWebSocket(request, { idleTimeout: 0 });
      converse(socket, begin, maxMessageBytes, open);
      return response;
    } catch {
      return notUpgraded();
    }
  });
  return {
    port: addr.port,
    stop() {
      for (const socket of open) socket.close();
      stopping.abort();
    },
  };
}
