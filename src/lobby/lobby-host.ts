import type { Game } from "../game/definition.ts";
import type { ServiceContext } from "../game/services.ts";
import type { PipelineConfig } from "../pipeline/config.ts";
import type { LobbyHost } from "./lobby-session.ts";
import { RoomBroker, type Stages } from "./room-broker.ts";
import type { ReportError } from "./services.ts";
import { type IssuerSetup, TokenIssuer } from "./token-issuer.ts";

export interface LobbySetup extends Omit<IssuerSetup, "timeoutSeconds"> {
  readonly game: Game;
  readonly config: PipelineConfig;
  readonly stages: Stages;
  readonly dataDir: string;
  readonly report: ReportError;
}

/** Puts together the main thread's half of a server. */
export function createLobbyHost(setup: LobbySetup): LobbyHost {
  const { game, config, clock, report, randomBytes, dataDir } = setup;
  const broker = new RoomBroker(game, config, setup.stages);
  const issuer = new TokenIssuer({ ...setup, timeoutSeconds: config.timeoutSeconds });
  const context: ServiceContext = {
    dataDir,
    tell: (roomId, command, args) => broker.tell(roomId, command, args) as Promise<never>,
  };
  return { game, config, clock, broker, issuer, context, report, randomBytes };
}
