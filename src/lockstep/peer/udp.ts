// The socket of a peer. `node:dgram` is the one UDP API that Bun and Deno both have with no flag.
import type { Endpoint } from "../../protocol/netcode/endpoints.ts";
import type { DatagramSink } from "../../protocol/wire.ts";
import { type MatchHost, realTime } from "../real-time.ts";

export type Receive = (datagram: Uint8Array, port: number, address: string) => void;

export interface PeerSocket extends DatagramSink {
  readonly port: number;
  /** What was sent before still leaves. */
  close(): Promise<void>;
}

/** All that a peer needs of its surroundings. */
export interface PeerPlatform extends MatchHost {
  unixSeconds(): number;
  randomBytes(length: number): Uint8Array;
  openSocket(local: Endpoint, receive: Receive): Promise<PeerSocket>;
}

/** Spelt out, since this file is also type-checked for browsers. */
interface NodeSocket {
  on(event: "message", listener: (datagram: Uint8Array, from: Endpoint) => void): void;
  on(event: "error", listener: (error: Error) => void): void;
  bind(port: number, address: string, onBound: () => void): void;
  address(): Endpoint;
  send(datagram: Uint8Array, port: number, address: string, onSent: (error: unknown) => void): void;
  close(onClosed?: () => void): void;
}

interface NativeGlobals {
  readonly process?: { getBuiltinModule?(name: string): { createSocket(type: string): NodeSocket } };
}

async function openSocket(local: Endpoint, receive: Receive): Promise<PeerSocket> {
  // Not an import, which a browser's bundler would try to follow.
  const dgram = (globalThis as NativeGlobals).process?.getBuiltinModule?.("node:dgram");
  if (!dgram) throw new TypeError("peer-to-peer play needs UDP, which a browser lacks. Use a relay room");
  const socket = dgram.createSocket(local.address.includes(":") ? "udp6" : "udp4");
  await new Promise<void>((resolve, reject) => {
    // The handler stays: without one, an ICMP "port unreachable" is an uncaught exception.
    socket.on("error", reject);
    socket.bind(local.port, local.address, resolve);
  }).catch((cause: Error) => {
    socket.close();
    throw new Error(`UDP port ${local.port} of ${local.address} cannot be opened: ${cause.message}`, { cause });
  });
  socket.on("message", (datagram, from) => receive(datagram, from.port, from.address));

  const closed = Promise.withResolvers<void>();
  let isClosing = false;
  let sending = 0;
  const closeIfIdle = (): void => {
    if (isClosing && sending === 0) socket.close(closed.resolve);
  };
  // A send can fail for the sake of an earlier one to a closed port, so it gets a second try.
  const send = (datagram: Uint8Array, port: number, address: string, isRetry: boolean): void => {
    sending++;
    socket.send(datagram, port, address, (error) => {
      if (error && !isRetry) send(datagram, port, address, true);
      sending--;
      closeIfIdle();
    });
  };
  return {
    port: socket.address().port,
    send(datagram, port, address) {
      if (!isClosing && port > 0) send(Uint8Array.from(datagram), port, address, false);
    },
    close() {
      const wasOpen = !isClosing;
      isClosing = true;
      if (wasOpen) closeIfIdle();
      return closed.promise;
    },
  };
}

export const nativePlatform = (): PeerPlatform => ({
  ...realTime,
  unixSeconds: () => Date.now() / 1000,
  randomBytes: (length) => crypto.getRandomValues(new Uint8Array(length)),
  openSocket,
});
