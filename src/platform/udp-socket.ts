import type { BatchSocket } from "./batch-sender.ts";

export interface UdpSocket extends BatchSocket {
  readonly port: number;
  /** Only Bun gives it, and does not document it. */
  readonly fd: number | undefined;
  /** The datagram may be written over as soon as this returns. It may throw if it cannot be sent. */
  send(datagram: Uint8Array, port: number, address: string): void;
  close(): void;
}

/** The bytes are valid only during the call. */
export type DatagramHandler = (datagram: Uint8Array, port: number, address: string) => void;
