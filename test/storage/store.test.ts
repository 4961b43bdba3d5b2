import { describe, expect, test } from "vitest";
import { MatchResultSchema as Match, PlayerResultSchema as Profile } from "../../gen/arena/records_pb.ts";
import { Unit } from "../../gen/fixture/schema.ts";
import { StoreEngine } from "../../src/storage/engine.ts";
import { MemoryEngine } from "../../src/storage/memory-engine.ts";
import { IN_MEMORY, openStoreFile } from "../../src/storage/store-file.ts";
import { storeOn } from "../../src/storage/typed-store.ts";
import { codeOf, range } from "../support/fixture.ts";

describe.each([
  ["SQLite", () => new StoreEngine(openStoreFile(IN_MEMORY))],
  ["memory", () => new MemoryEngine()],
])("on %s", (_name, newEngine) => {
  test("a write carries the version that it read, so a stale holder cannot overwrite", async () => {
    const store = storeOn(newEngine());
    const first = await store.put(Profile, "ann", { kills: 1 }, 0);
    expect(await codeOf(store.put(Profile, "ann", { kills: 9 }, 0))).toBe("conflict");
    const second = await store.put(Profile, "ann", { kills: 2 }, first);
    expect(await codeOf(store.put(Profile, "ann", { kills: 9 }, first))).toBe("conflict");
    expect(await store.get(Profile, "ann")).toMatchObject({ key: "ann", value: { kills: 2 }, version: second });
    expect(await store.get(Match, "ann")).toBeUndefined();

    await store.write((writes) => writes.delete(Profile, "ann", second));
    await store.put(Profile, "ann", {}, 0);
    for (const stale of [first, second]) expect(await codeOf(store.put(Profile, "ann", {}, stale))).toBe("conflict");
    expect((await store.get(Profile, "ann")).value.kills).toBe(0);
  });

  test("a write of several keys is made whole or not at all", async () => {
    const store = storeOn(newEngine());
    const version = await store.put(Profile, "ann", { kills: 5 }, 0);
    const trade = (annVersion) =>
      store.write((writes) => {
        writes.put(Profile, "bob", { kills: 2 }, 0);
        writes.score("board", "bob", 2);
        writes.put(Profile, "ann", { kills: 3 }, annVersion);
      });
    const state = async () => [
      (await store.list(Profile)).map(({ value }) => value.kills),
      (await store.top("board")).length,
    ];
    await expect(trade(version + 1)).rejects.toThrow('arena.PlayerResult "ann" is at version');
    expect(await state()).toEqual([[5], 0]);
    await trade(version);
    expect(await state()).toEqual([[3, 2], 1]);
  });

  test("updates that race lose nothing", async () => {
    const store = storeOn(newEngine());
    await Promise.all(range(50).map(() => store.update(Profile, "ann", (profile) => void profile.kills++)));
    expect((await store.get(Profile, "ann")).value.kills).toBe(50);
  });

  test("a list goes by prefix, in pages", async () => {
    const store = storeOn(newEngine());
    for (const key of ["a", "b%", "b/", "b/1", "b/2", "b/😀", "b/～", "b0", ""]) await store.put(Profile, key, {}, 0);
    const keys = async (options) => (await store.list(Profile, options)).map(({ key }) => key);
    expect(await keys({ prefix: "b/" })).toEqual(["b/", "b/1", "b/2", "b/～", "b/😀"]);
    expect(await keys({ prefix: "b/", after: "b/1", limit: 1 })).toEqual(["b/2"]);
    expect([await keys({ prefix: "b%" }), await keys({ limit: 2 })]).toEqual([["b%"], ["", "a"]]);
  });

  test("a leaderboard ranks ties alike, and keeps the best, the sum or the last", async () => {
    const store = storeOn(newEngine());
    const scores = [
      ["a", 5],
      ["a", 3],
      ["b", 2, "add"],
      ["b", 3, "add"],
      ["c", 9],
      ["c", 1, "set"],
      ["d", 7.5],
    ];
    for (const [id, score, mode] of scores)
      await store.write((writes) => writes.score("board", id, score, { name: id.toUpperCase(), mode }));
    const top = async (options) =>
      (await store.top("board", options)).map(({ rank, name, score }) => `${rank} ${name} ${score}`);
    expect(await top()).toEqual(["1 D 7.5", "2 A 5", "2 B 5", "4 C 1"]);
    expect(await top({ offset: 2, limit: 1 })).toEqual(["2 B 5"]);
    expect(await store.standingOf("board", "b")).toEqual({ rank: 2, playerId: "b", name: "B", score: 5 });
    expect([await store.standingOf("board", "z"), await store.top("other")]).toEqual([undefined, []]);
  });

  test("mistakes are named", async () => {
    const store = storeOn(newEngine());
    await expect(store.get(Unit, "a")).rejects.toThrow("takes a protobuf type");
    await expect(store.get(Profile, 7)).rejects.toThrow("key must be a well-formed string");
    await expect(store.put(Profile, "a", {})).rejects.toThrow("version must be a whole number");
    await expect(store.write(async () => {})).rejects.toThrow("must not be async");
    await expect(store.write((writes) => writes.score("b", "a", Number.NaN))).rejects.toThrow("finite");
  });
});
