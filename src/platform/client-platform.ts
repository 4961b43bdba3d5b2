// All that a client needs of its surroundings. The simulated network gives it one of these too.
import type { Cipher } from "../protocol/netcode/cipher.ts";
import type { Endpoint } from "../protocol/netcode/endpoints.ts";
import type { DatagramSink } from "../protocol/wire.ts";

export interface Scheduler {
  nowMs(): number;
  /** Gives a function that cancels it. */
  after(delayMs: number, callback: () => void): () => void;
}

export interface LobbyChannel {
  send(message: Uint8Array): void;
  close(): void;
}

export interface LobbyListener {
  opened(): void;
  received(message: Uint8Array): void;
  closed(): void;
}

export interface DatagramChannel extends DatagramSink {
  close(): void;
}

export interface ClientPlatform extends Scheduler {
  readonly cipher: Cipher;
  openLobby(url: URL, listener: LobbyListener): LobbyChannel;
  /** The bytes given to `receive` are valid only during the call. */
  openDatagrams(server: Endpoint, receive: (datagram: Uint8Array) => void): Promise<DatagramChannel>;
  resolve(hostname: string, family: 4 | 6): Promise<string>;
  /** One of the game's handlers threw. */
  reportError(error: unknown): void;
}
