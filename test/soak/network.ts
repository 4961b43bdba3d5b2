// One player's machine and its network, which can go away or change its address. It also watches for a repeated nonce.
import assert from "node:assert/strict";
import { PacketType } from "../../src/protocol/netcode/packets.ts";

export function randomLink(random) {
  const sometimes = (probability, value) => (random.chance(probability) ? value : undefined);
  return {
    lagMs: random.pick([0, 30, 80, 150, 400]),
    jitterMs: sometimes(0.6, random.between(0, 80)),
    lossPercent: sometimes(0.7, random.between(0, 30)),
    lossBurst: sometimes(0.4, random.between(2, 10)),
    duplicatePercent: sometimes(0.4, random.between(0, 20)),
    reorderPercent: sometimes(0.4, random.between(0, 30)),
    kilobitsPerSecond: sometimes(0.15, random.pick([64, 128, 512])),
  };
}

/** One direction of one connection has one key. A number may be seen again only on a copy of the same packet. */
function nonceWatcher() {
  const tags = new Map();
  return (datagram) => {
    if ((datagram[0] & 15) === PacketType.Request) return;
    const numberBytes = datagram[0] >> 4;
    let nonce = numberBytes === 8 ? -(2 ** 50) : 0;
    for (let i = 0; i < Math.min(numberBytes, 6); i++) nonce += datagram[1 + i] * 256 ** i;
    const tag = datagram.at(-1) | (datagram.at(-2) << 8) | (datagram.at(-3) << 16);
    if ((tags.get(nonce) ?? tag) !== tag) assert.fail(`nonce ${nonce} sealed two packets`);
    tags.set(nonce, tag);
  };
}

export class Machine {
  isOffline = false;
  platform;
  #host;
  #newHost;

  constructor(game, random) {
    this.#newHost = () => game.$server.newHost(() => random.fraction());
    this.#host = this.#newHost();
    const gate = () => {
      const own = this.#host;
      return (pass) => (value) => this.#host === own && !this.isOffline && pass(value);
    };
    this.platform = {
      ...this.#host,
      openDatagrams: async (route, receive) => {
        const [gated, watchUp, watchDown] = [gate(), nonceWatcher(), nonceWatcher()];
        const down = gated(receive);
        const channel = await this.#host.openDatagrams(route, (datagram) => watchDown(datagram) ?? down(datagram));
        const up = gated(channel.send);
        return { ...channel, send: (datagram) => watchUp(datagram) ?? up(datagram) };
      },
      openLobby: (url, listener) => {
        const gated = gate();
        const channel = this.#host.openLobby(url, { ...listener, received: gated(listener.received) });
        return { ...channel, send: gated(channel.send) };
      },
    };
  }

  /** Nothing passes any more on the sockets that were open. */
  roam() {
    this.#host = this.#newHost();
  }
}
