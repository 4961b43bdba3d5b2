// UDP on Deno: its own socket where --unstable-net allows it, and otherwise node:dgram, which costs about four times
// as much for each datagram.
import type { Endpoint } from "../protocol/netcode/endpoints.ts";
import { MAX_DATAGRAM_BYTES } from "../protocol/wire.ts";
import { type DenoDatagramSocket, deno } from "./deno.ts";
import type { DatagramHandler, UdpSocket } from "./udp-socket.ts";

/** To the link, a datagram that cannot be sent is a lost one. */
const ignore = (): void => {};

/** Deno may read a datagram after `send` has returned, so it is given a copy. */
function socketOf(port: number, sendOwned: DatagramHandler, close: () => void): UdpSocket {
  const send: DatagramHandler = (datagram, toPort, address) => sendOwned(new Uint8Array(datagram), toPort, address);
  return {
    port,
    fd: undefined,
    send,
    sendMany(batch) {
      for (let i = 0; i < batch.length; i += 3)
        send(batch[i] as Uint8Array, batch[i + 1] as number, batch[i + 2] as string);
      return batch.length / 3;
    },
    close,
  };
}

function fromNative(socket: DenoDatagramSocket, receive: DatagramHandler): UdpSocket {
  let isOpen = true;
  // One byte more than is allowed, so that a longer datagram is seen to be too long.
  const buffer = new Uint8Array(MAX_DATAGRAM_BYTES + 1);
  const listen = async (): Promise<void> => {
    while (isOpen) {
      const received = await socket.receive(buffer).catch(ignore);
      if (received && isOpen) receive(received[0], received[1].port, received[1].hostname);
    }
  };
  void listen();
  return socketOf(
    socket.addr.port,
    (datagram, port, hostname) => void socket.send(datagram, { transport: "udp", hostname, port }).catch(ignore),
    () => {
      if (isOpen) socket.close();
      isOpen = false;
    },
  );
}

async function bindDgram({ address, port }: Endpoint, receive: DatagramHandler): Promise<UdpSocket> {
  const socket = process.getBuiltinModule("node:dgram").createSocket(address.includes(":") ? "udp6" : "udp4");
  await new Promise<void>((resolve, reject) => socket.on("error", reject).bind(port, address, resolve));
  socket.on("message", (datagram, from) => receive(datagram, from.port, from.address));
  return socketOf(
    socket.address().port,
    (datagram, toPort, toAddress) => socket.send(datagram, toPort, toAddress, ignore),
    // Its sends begin on a later turn, and a goodbye must still leave.
    () => void setImmediate(() => socket.close()),
  );
}

export async function bindDenoUdp(local: Endpoint, receive: DatagramHandler): Promise<UdpSocket> {
  const native = deno?.listenDatagram?.({ transport: "udp", hostname: local.address, port: local.port });
  return native ? fromNative(native, receive) : bindDgram(local, receive);
}
