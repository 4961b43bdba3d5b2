// A running server: its start, and its end.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Remote } from "comlink";
import { sharedClock } from "../../workers/clock.ts";
import type { Game } from "../game/definition.ts";
import { createLobbyHost } from "../lobby/lobby-host.ts";
import type { LobbyHost } from "../lobby/lobby-session.ts";
import { runServiceCall } from "../lobby/services.ts";
import { type PipelineConfig, roomSpecsOf } from "../pipeline/config.ts";
import { ReceiveCounter } from "../pipeline/counters.ts";
import { createSecrets } from "../pipeline/seat-claim.ts";
import type { TickStage } from "../pipeline/tick/tick-stage.ts";
import { createNobleCipher } from "../platform/noble-cipher.ts";
import { readCounters } from "../shm/counters.ts";
import { httpUrl, reachableAddress } from "./addresses.ts";
import { writeEntryFiles } from "./entry-files.ts";
import { Gateway } from "./gateway/gateway.ts";
import { WebRtcPort } from "./gateway/webrtc.ts";
import { ADMIN_HOST, type HttpServer, listenAdmin, listenHttp } from "./http.ts";
import { loadGame } from "./load-game.ts";
import { logError, logWarning, startLogging } from "./log.ts";
import { createMetrics } from "./metrics.ts";
import { type Settings, withDefaults } from "./settings.ts";
import { allocateShared, Threads } from "./threads.ts";

const POLL_MS = 20;
/** After the rooms have closed, how long their last events, goodbyes and service calls get. */
const FAREWELL_MS = 4000;

export interface ServeOptions extends Partial<Settings> {
  /** The module whose default export is the game. It is a path because the tick worker loads it too. */
  readonly game: string | URL;
}

export interface Server {
  /** For `connect`, from this machine. */
  readonly url: string;
  readonly adminUrl: string;
  readonly udpPort: number;
  readonly webrtcPort: number;
  readonly sendPath: "direct" | "portable";
  /** Resolves when `stop` has finished. Rejects with the reason if a worker dies or hangs. */
  readonly stopped: Promise<void>;
  /** Refuses joins, lets matches end, and frees the ports. A later call can shorten the wait. */
  stop(options?: { readonly drainSeconds?: number }): Promise<void>;
}

const randomBytes = (length: number): Uint8Array => crypto.getRandomValues(new Uint8Array(length));

export async function serve({ game: location, ...given }: ServeOptions): Promise<Server> {
  const settings = withDefaults(given);
  startLogging(settings.logLevel);
  const gamePath = location instanceof URL ? fileURLToPath(location) : resolve(location);
  const game = await loadGame(gamePath);
  const config = { ...settings, rooms: roomSpecsOf(game), firstCounter: 0 };
  return new ServerProcess(settings, new Threads(writeEntryFiles(gamePath, game), config)).start(game, config);
}

class ServerProcess {
  readonly #settings: Settings;
  readonly #threads: Threads;
  readonly #listeners: HttpServer[] = [];
  readonly #stopRequested = Promise.withResolvers<void>();
  #gateway: Gateway | undefined;
  #drainByMs = Number.POSITIVE_INFINITY;
  /** Service calls from rooms, such as the saves that leave hooks start. */
  #runningCalls = 0;

  constructor(settings: Settings, threads: Threads) {
    this.#settings = settings;
    this.#threads = threads;
  }

  async start(game: Game, config: PipelineConfig): Promise<Server> {
    try {
      return await this.#threads.supervisor.guard(this.#start(game, config));
    } catch (error) {
      await this.#release();
      throw error;
    }
  }

  async #start(game: Game, config: PipelineConfig): Promise<Server> {
    const settings = this.#settings;
    const threads = this.#threads;
    const { supervisor } = threads;
    const secrets = createSecrets(randomBytes);
    const { port, isDirect } = await threads.startNetwork(settings, secrets);
    const tick = await threads.startRooms({
      callService: (name, args) => {
        this.#runningCalls++;
        return runServiceCall(game, name, args, lobby.context, logError).finally(() => this.#runningCalls--);
      },
      warn: logWarning,
      reportError: logError,
    });
    const lobby: LobbyHost = createLobbyHost({
      game,
      config,
      secrets,
      randomBytes,
      stages: { tick, senders: threads.senders, allocate: allocateShared },
      cipher: createNobleCipher(),
      clock: sharedClock(performance.timeOrigin),
      endpoint: { address: settings.publicAddress ?? settings.host, port: settings.publicPort ?? port },
      dataDir: resolve(settings.dataDir),
      report: logError,
    });
    await game.services?.setup?.(lobby.context);

    const whyUnhealthy = (): string | undefined => supervisor.fault?.message;
    const whyUnready = (): string | undefined =>
      whyUnhealthy() ?? (Number.isFinite(this.#drainByMs) ? "shutting down" : undefined);
    const webrtc = await WebRtcPort.reserve(settings);
    this.#gateway = new Gateway(threads.memory, config, webrtc);
    this.#listeners.push(listenHttp(settings, lobby, this.#gateway, { whyUnhealthy, whyUnready }));
    this.#listeners.push(listenAdmin(settings, createMetrics(threads.memory)));
    supervisor.watchHeartbeats(settings.stallSeconds);

    const [http, admin] = this.#listeners;
    const stopped = supervisor
      .guard(this.#stopRequested.promise.then(() => this.#drain(tick)))
      .finally(() => this.#release());
    return {
      url: httpUrl(reachableAddress(settings.host), http.port as number),
      adminUrl: httpUrl(ADMIN_HOST, admin.port as number),
      udpPort: port,
      webrtcPort: webrtc.port,
      sendPath: isDirect ? "direct" : "portable",
      stopped,
      stop: ({ drainSeconds = settings.drainSeconds } = {}) => {
        this.#drainByMs = Math.min(this.#drainByMs, performance.now() + drainSeconds * 1000);
        this.#stopRequested.resolve();
        return stopped;
      },
    };
  }

  async #drain(tick: Remote<TickStage>): Promise<void> {
    await tick.drain();
    while ((await tick.roomCount) > 0 && performance.now() < this.#drainByMs) await Bun.sleep(POLL_MS);
    await tick.closeRooms();
    const endMs = performance.now() + FAREWELL_MS;
    const connections = (): number => readCounters(ReceiveCounter, this.#threads.memory.receive.counters).connections;
    const isBusy = async (): Promise<boolean> => (await tick.roomCount) + connections() + this.#runningCalls > 0;
    while ((await isBusy()) && performance.now() < endMs) await Bun.sleep(POLL_MS);
  }

  async #release(): Promise<void> {
    await this.#threads.stop();
    this.#gateway?.stop();
    for (const listener of this.#listeners) void listener.stop(true);
  }
}
