import type { ClientPlatform } from "../platform/client-platform.ts";
import { LinkDirection, type LinkQuality } from "./link-model.ts";

/** Puts a client's datagrams through the link model, on real sockets or simulated ones. The lobby is left alone. */
export function impaired(platform: ClientPlatform, quality: () => LinkQuality, random: () => number): ClientPlatform {
  const carry = (direction: LinkDirection, datagram: Uint8Array, arrive: (copy: Uint8Array) => void): number => {
    const delaysMs = direction.delaysMs(quality(), datagram.length, platform.nowMs());
    const copy = Uint8Array.from(datagram);
    for (const delayMs of delaysMs) {
      if (delayMs === 0) arrive(copy);
      else platform.after(delayMs, () => arrive(copy));
    }
    return platform.nowMs() + Math.max(0, ...delaysMs);
  };
  return {
    ...platform,
    async openDatagrams(server, receive) {
      const up = new LinkDirection(random);
      const down = new LinkDirection(random);
      const channel = await platform.openDatagrams(server, (datagram) => carry(down, datagram, receive));
      let lastLeavesAtMs = 0;
      return {
        send(datagram, port, address) {
          lastLeavesAtMs = Math.max(
            lastLeavesAtMs,
            carry(up, datagram, (copy) => channel.send(copy, port, address)),
          );
        },
        // What is on its way, such as the disconnect, still arrives.
        close: () => void platform.after(Math.max(lastLeavesAtMs - platform.nowMs(), 0) + 1, () => channel.close()),
      };
    },
  };
}
