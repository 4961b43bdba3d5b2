// Who may open a WebSocket, and from which address they really come.
import { BlockList, isIP } from "node:net";
import { Refusal } from "../game/errors.ts";
import type { Settings } from "./settings.ts";

const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");
const unmapped = (address: string): string => address.replace(/^::ffff:(?=\d+\.)/i, "");
const isLoopback = (address: string): boolean => address === "::1" || address.startsWith("127.");

/** One IPv6 customer has a whole /64. */
function networkOf(address: string): string {
  if (isIP(address) !== 6) return address;
  const [front, back = []] = address.split("::").map((half) => half.split(":").filter(Boolean));
  return [...front, ...new Array(Math.max(8 - front.length - back.length, 0)).fill("0"), ...back]
    .slice(0, 4)
    .map((group) => Number.parseInt(group, 16))
    .join(":");
}

export class Door {
  readonly #settings: Pick<Settings, "allowedOrigins" | "connectionsPerAddress" | "trustedProxies">;
  readonly #proxies = new BlockList();
  readonly #open = new Map<string, number>();

  constructor(settings: Pick<Settings, "allowedOrigins" | "connectionsPerAddress" | "trustedProxies">) {
    this.#settings = settings;
    for (const proxy of settings.trustedProxies) {
      const [address, prefix = isIP(address) === 6 ? 128 : 32] = proxy.split("/");
      this.#proxies.addSubnet(address, Number(prefix), familyOf(address));
    }
  }

  /** Each trusted proxy vouches for the entry before it, and nothing further left is believed. */
  addressOf(peer: string, headers: Headers): string {
    const hops = (headers.get("x-forwarded-for") ?? "").split(",").map((hop) => unmapped(hop.trim()));
    let address = unmapped(peer);
    while (isIP(address) && this.#proxies.check(address, familyOf(address)) && isIP(hops.at(-1) ?? ""))
      address = hops.pop() as string;
    return address;
  }

  /** Gives the function to call when the connection ends. A native client sends no origin, and is not judged by one. */
  enter(address: string, origin: string | null): Refusal | (() => void) {
    const { allowedOrigins, connectionsPerAddress } = this.#settings;
    if (
      origin !== null &&
      allowedOrigins.length > 0 &&
      !allowedOrigins.some((allowed) => new URL(allowed).origin === origin)
    ) {
      return new Refusal("forbidden-origin", `pages from ${origin} may not use this server`);
    }
    const network = networkOf(address);
    const count = this.#open.get(network) ?? 0;
    if (count >= connectionsPerAddress && !isLoopback(address))
      return new Refusal("too-many-connections", `${address} already has ${count} connections`);
    this.#open.set(network, count + 1);
    return () => {
      const left = (this.#open.get(network) ?? 1) - 1;
      if (left > 0) this.#open.set(network, left);
      else this.#open.delete(network);
    };
  }
}
