import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { defineGame, defineRoom } from "tickwire";
import { connect } from "tickwire/client";
import { testGame } from "tickwire/testing";
import { expect, onTestFinished, test } from "vitest";
import { schema } from "../../gen/fixture/schema.ts";
import { codeOf } from "../support/fixture.ts";
import { PROBE, startServer, temporaryFolder } from "../support/processes.ts";

const SECRET = "s".repeat(32);

async function whoIs({ url }, options) {
  const lobby = await connect(url, { schema, ...options });
  lobby.close();
  return lobby;
}

const sign = (key, claims = {}, header = { alg: "HS256" }) =>
  new SignJWT({ sub: "42", name: "Ann", iss: "us", exp: Date.now() / 1000 + 60, ...claims })
    .setProtectedHeader(header)
    .sign(typeof key === "string" ? Buffer.from(key) : key);

test("a guest is the same player after a restart, and cannot be taken for another", async () => {
  const dataDir = temporaryFolder();
  const first = await startServer(PROBE, "--data-dir", dataDir);
  const [ann, bob] = [await whoIs(first), await whoIs(first)];
  first.child.kill("SIGKILL");
  const second = await startServer(PROBE, "--data-dir", dataDir);
  const idOf = async (guestToken, server = second) => (await whoIs(server, { guestToken })).playerId;
  expect([await idOf(ann.guestToken), await idOf(bob.guestToken)]).toEqual([ann.playerId, bob.playerId]);
  const strangers = [
    await idOf(ann.playerId),
    await idOf(bob.guestToken.replace(bob.playerId, ann.playerId)),
    await idOf(ann.guestToken, await startServer(PROBE)),
  ];
  expect(new Set([ann.playerId, bob.playerId, ...strangers]).size).toBe(5);
  expect(await codeOf(whoIs(second, { credential: "anything" }))).toBe("unauthorised");
});

test("a JWT is checked against a shared secret", async () => {
  const server = await startServer(PROBE, "--jwt-secret", SECRET, "--jwt-issuer", "us", "--guests", "false");
  const player = await whoIs(server, { credential: await sign(SECRET), name: "Not Ann" });
  expect(player).toMatchObject({ playerId: "42", name: "Ann", guestToken: "" });
  const bad = [
    undefined,
    "nonsense",
    new UnsecuredJWT({ sub: "42", iss: "us" }).setExpirationTime("1m").encode(),
    await sign("t".repeat(32)),
    await sign(SECRET, { exp: 1 }),
    await sign(SECRET, { exp: undefined }),
    await sign(SECRET, { iss: "them" }),
    await sign(SECRET, { sub: "guest-1" }),
    await sign((await generateKeyPair("ES256")).privateKey, {}, { alg: "ES256" }),
  ];
  for (const credential of bad) expect(await codeOf(whoIs(server, { credential })), credential).toBe("unauthorised");
});

test("a JWT is checked against a key set, and a key set that is down is the server's fault", async () => {
  const [ours, theirs] = [await generateKeyPair("ES256"), await generateKeyPair("ES256")];
  const keys = [await exportJWK(ours.publicKey)];
  let isDown = true;
  const issuer = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: () => Response.json({ keys }, { status: isDown ? 500 : 200 }),
  });
  onTestFinished(() => issuer.stop(true));
  const server = await startServer(PROBE, "--jwks-url", issuer.url.href, "--jwt-audience", "game");
  const attempt = async (key, aud = "game", alg = "ES256") =>
    codeOf(whoIs(server, { credential: await sign(key, { aud }, { alg }) }));
  expect(await attempt(ours.privateKey)).toBe("internal");
  isDown = false;
  expect(await attempt(ours.privateKey)).toBe("ok");
  const bad = [attempt(theirs.privateKey), attempt(ours.privateKey, "shop"), attempt(SECRET, "game", "HS256")];
  expect(await Promise.all(bad)).toEqual(Array(3).fill("unauthorised"));
});

test("a client of another game version is told both", async () => {
  const game = await testGame(defineGame({ version: "1.2", rooms: { room: defineRoom({ schema }) } }));
  await expect(game.connect({ schema, version: "1.1" })).rejects.toMatchObject({
    code: "update-required",
    message: 'the client is game version "1.1", and the server "1.2"',
  });
  expect(await codeOf(game.connect({ schema, version: "1.2" }))).toBe("ok");
});
