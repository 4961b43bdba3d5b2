import { lookup } from "node:dns/promises";
import type { ClientPlatform } from "./client-platform.ts";
import { createNobleCipher } from "./noble-cipher.ts";

/** A client of a local server is not reachable from outside either. */
function localAddressFor(server: string): string {
  if (server.includes(":")) return server === "::1" ? server : "::";
  return server.startsWith("127.") ? "127.0.0.1" : "0.0.0.0";
}

export const bunClientPlatform: ClientPlatform = {
  cipher: createNobleCipher(),
  nowMs: () => performance.now(),
  reportError: (error) => reportError(error),
  resolve: async (hostname, family) => (await lookup(hostname, { family })).address,

  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.ceil(delayMs));
    return () => clearTimeout(timer);
  },

  openLobby(url, listener) {
    const socket = new WebSocket(url);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => listener.opened();
    socket.onmessage = ({ data }) => listener.received(new Uint8Array(data));
    socket.onclose = () => listener.closed();
    return { send: (message) => socket.send(message as Uint8Array<ArrayBuffer>), close: () => socket.close() };
  },

  async openDatagrams(server, receive) {
    const socket = await Bun.udpSocket({
      hostname: localAddressFor(server.address),
      // Without an error handler, an ICMP "port unreachable" is an uncaught exception.
      socket: { data: (_socket, datagram) => receive(datagram), error: () => {} },
    });
    return {
      send(datagram, port, address) {
        try {
          socket.send(datagram, port, address);
        } catch {
          // To the link this is a lost packet, and the timeout decides whether the server has gone.
        }
      },
      close: () => socket.close(),
    };
  },
};
