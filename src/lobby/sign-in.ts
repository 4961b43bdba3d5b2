// Finds out who a client is: by the game's own `authenticate`, by a JWT, or as a guest.
import { createHmac, timingSafeEqual } from "node:crypto";
import type { JWTPayload, JWTVerifyGetKey } from "jose";
import type { Hello } from "../../gen/tickwire/lobby_pb.ts";
import type { Game } from "../game/definition.ts";
import { Refusal } from "../game/errors.ts";
import type { Credentials, Player, ServiceContext } from "../game/services.ts";
import { WIRE_VERSION } from "../protocol/wire.ts";
import { plainLine } from "./text.ts";

const MAX_NAME_LENGTH = 64;
const GUEST_PREFIX = "guest-";

export interface AuthSettings {
  /** Signs guests' tokens. */
  readonly secret: string;
  readonly guests: boolean;
  readonly jwtSecret?: string | undefined;
  readonly jwksUrl?: string | undefined;
  readonly jwtIssuer?: string | undefined;
  readonly jwtAudience?: string | undefined;
}

export type Origin = Pick<Credentials, "headers" | "address">;

export class SignIn {
  readonly #game: Game;
  readonly #settings: AuthSettings;
  readonly #randomBytes: (length: number) => Uint8Array;
  #keySet: JWTVerifyGetKey | undefined;

  constructor(game: Game, settings: AuthSettings, randomBytes: (length: number) => Uint8Array) {
    this.#game = game;
    this.#settings = settings;
    this.#randomBytes = randomBytes;
  }

  async identify(
    hello: Hello,
    origin: Origin,
    context: ServiceContext,
  ): Promise<{ player: Player; guestToken?: string }> {
    const { credential } = hello;
    const { guests, jwtSecret, jwksUrl } = this.#settings;
    const authenticate = this.#game.services?.authenticate;
    this.#requireVersions(hello);
    const name = plainLine("a name", hello.name, MAX_NAME_LENGTH);
    if (authenticate) return { player: checked(await authenticate({ ...origin, credential, name }, context)) };
    if (credential && !(jwtSecret || jwksUrl))
      throw new Refusal("unauthorised", "this server has no way to check a credential");
    if (credential) return { player: await this.#fromJwt(credential, name) };
    if (!guests) throw new Refusal("unauthorised", "this server takes no guests");
    const id = this.#guestIn(hello.guestToken) ?? GUEST_PREFIX + this.#randomBytes(12).toHex();
    return { player: { id, name: name || "Guest" }, guestToken: this.#tokenOf(id) };
  }

  #requireVersions({ wireVersion, gameVersion }: Hello): void {
    const { version } = this.#game;
    if (wireVersion !== WIRE_VERSION)
      throw new Refusal(
        "update-required",
        `the client speaks wire version ${wireVersion}, and the server ${WIRE_VERSION}`,
      );
    if (version === undefined || version === gameVersion) return;
    throw new Refusal(
      "update-required",
      `the client is game version ${JSON.stringify(gameVersion)}, and the server ${JSON.stringify(version)}`,
    );
  }

  #tokenOf(guestId: string): string {
    return `${guestId}.${createHmac("sha256", this.#settings.secret).update(`guest ${guestId}`).digest("base64url")}`;
  }

  /** A token that is not ours makes a new guest and no error: it may be from a server whose secret has changed. */
  #guestIn(token: string): string | undefined {
    const [id] = token.split(".");
    const [given, wanted] = [token, this.#tokenOf(id)].map((text) => Buffer.from(text));
    return given.length === wanted.length && timingSafeEqual(given, wanted) ? id : undefined;
  }

  async #fromJwt(token: string, givenName: string): Promise<Player> {
    const { jwtSecret, jwksUrl, jwtIssuer: issuer, jwtAudience: audience } = this.#settings;
    const { createRemoteJWKSet, errors, jwtVerify } = await import("jose");
    this.#keySet ??= jwksUrl ? createRemoteJWKSet(new URL(jwksUrl)) : () => new TextEncoder().encode(jwtSecret);
    let claims: JWTPayload;
    try {
      const algorithms = jwksUrl ? undefined : ["HS256", "HS384", "HS512"];
      claims = (await jwtVerify(token, this.#keySet, { issuer, audience, algorithms, requiredClaims: ["sub", "exp"] }))
        .payload;
    } catch (error) {
      // A key set that cannot be fetched is the operator's problem, and not the player's.
      const isTokensFault =
        error instanceof errors.JOSEError && !/^ERR_(JOSE_GENERIC|JWKS_(TIMEOUT|INVALID))$/.test(error.code);
      throw isTokensFault ? new Refusal("unauthorised", `the token was refused: ${error.message}`) : error;
    }
    const { sub: id, name } = claims;
    if (typeof id !== "string" || id === "" || id.startsWith(GUEST_PREFIX))
      throw new Refusal("unauthorised", "the token's subject is empty, or a guest's");
    return {
      id,
      name:
        typeof name === "string"
          ? plainLine("a name", name.slice(0, MAX_NAME_LENGTH), MAX_NAME_LENGTH)
          : givenName || "Player",
    };
  }
}

function checked(player: Player | undefined): Player {
  if (!player) throw new Refusal("unauthorised", "the game did not accept these credentials");
  if (typeof player.id === "string" && typeof player.name === "string") return { id: player.id, name: player.name };
  throw new TypeError("authenticate must give a player whose id and name are strings, or undefined");
}
