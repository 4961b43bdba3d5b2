// The production stages and lobby on one thread, in plain memory. Its owner supplies the clock and steps them.
import type { Game } from "../game/definition.ts";
import type { ServiceContext } from "../game/services.ts";
import { createLobbyHost } from "../lobby/lobby-host.ts";
import type { LobbyHost } from "../lobby/lobby-session.ts";
import { type ReportError, runServiceCall } from "../lobby/services.ts";
import { type Clock, DEFAULT_LIMITS, type PipelineConfig, roomSpecsOf, schemasOf } from "../pipeline/config.ts";
import type { TickHost } from "../pipeline/control.ts";
import { allocatePipeline, type PipelineMemory } from "../pipeline/memory.ts";
import { ReceiveStage } from "../pipeline/receive/receive-stage.ts";
import { createSecrets } from "../pipeline/seat-claim.ts";
import { SendStage } from "../pipeline/send/send-stage.ts";
import { TickStage } from "../pipeline/tick/tick-stage.ts";
import type { Cipher } from "../protocol/netcode/cipher.ts";
import type { Endpoint } from "../protocol/netcode/endpoints.ts";
import type { DatagramSink } from "../protocol/wire.ts";

/** From a range that is set aside for documentation. No datagram ever goes there. */
const LOCAL_ENDPOINT: Endpoint = { address: "192.0.2.1", port: 7777 };

export interface LocalSetup {
  readonly game: Game;
  readonly overrides: Partial<Omit<PipelineConfig, "rooms">>;
  readonly clock: Clock;
  readonly cipher: Cipher;
  readonly sink: DatagramSink;
  readonly dataDir: string;
  readonly report: ReportError;
  random(): number;
  warn(message: string): void;
  /** Runs a service that a room called. */
  serve<Result>(work: (context: ServiceContext) => Promise<Result>): Promise<Result>;
}

export interface LocalPipeline {
  readonly config: PipelineConfig;
  readonly memory: PipelineMemory;
  readonly receive: ReceiveStage;
  readonly tick: TickStage;
  readonly senders: readonly SendStage[];
  readonly lobby: LobbyHost;
}

export async function createLocalPipeline(setup: LocalSetup): Promise<LocalPipeline> {
  const { game, clock, cipher, sink, random, report, dataDir } = setup;
  const config = { ...DEFAULT_LIMITS, firstCounter: 0, ...setup.overrides, rooms: roomSpecsOf(game) };
  const allocate = (lengthBytes: number): ArrayBuffer => new ArrayBuffer(lengthBytes);
  const randomBytes = (length: number): Uint8Array => Uint8Array.from({ length }, () => random() * 256);
  const memory = allocatePipeline(config, allocate);
  const secrets = createSecrets(randomBytes);
  const shared = { config, schemas: schemasOf(game), memory, clock, cipher, sink };
  const host: TickHost = {
    callService: (name, args) => setup.serve((context) => runServiceCall(game, name, args, context, report)),
    warn: setup.warn,
    reportError: report,
    randomWord: () => (random() * 2 ** 32) | 0,
  };
  const tick = await TickStage.create({ game, config, memory, clock, host });
  const senders = memory.senders.map((_, index) => new SendStage({ ...shared, index }));
  const stages = { tick, senders, allocate };
  const lobby = createLobbyHost({
    ...shared,
    game,
    stages,
    secrets,
    randomBytes,
    dataDir,
    report,
    endpoint: LOCAL_ENDPOINT,
  });
  return { config, memory, receive: new ReceiveStage({ ...shared, secrets }), tick, senders, lobby };
}
