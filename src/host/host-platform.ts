// What differs between a host in a native program and one in a browser.
import type { Endpoint } from "../protocol/netcode/endpoints.ts";
import type { BufferedSink } from "../protocol/wire.ts";
import type { Engine } from "../storage/engine-contract.ts";
import type { LocalPipeline } from "./local-pipeline.ts";

/** Each is as the server's setting of that name. */
export interface ListenOptions {
  readonly host?: string;
  readonly port?: number;
  readonly httpPort?: number;
  readonly webrtcPort?: number;
  readonly publicAddress?: string;
  readonly publicPort?: number;
}

export interface Network {
  readonly endpoint: Endpoint;
  /** Opens the lobby. `poke` is called when the stages have something new. */
  attach(pipeline: LocalPipeline, poke: () => void): Promise<{ readonly url: string; readonly sink: BufferedSink }>;
  close(): void;
}

export interface SavedData {
  readonly engine: Engine;
  readonly secret: string;
  close(): void;
}

export interface HostPlatform {
  listen(options: ListenOptions): Promise<Network>;
  openData(dataDir: string): Promise<SavedData>;
}
