// The store's reads in PostgreSQL: each is one query, and what to make of its rows.
import type { Row, Sql } from "postgres";
import type { Standing, Versioned } from "../../game/store.ts";
import type { Engine } from "../engine-contract.ts";
import type { Query } from "./connection.ts";
import { bytesOf, idOf } from "./format.ts";

export interface Read<Result = unknown> {
  query(sql: Sql): Query;
  decode(rows: readonly Row[]): Result;
}

type Reads = {
  readonly [Name in Exclude<keyof Engine, "write">]: (
    ...args: Parameters<Engine[Name]>
  ) => Read<ReturnType<Engine[Name]>>;
};

const recordOf = ({ key, version, value }: Row): Versioned<Uint8Array> => ({
  key: key.toString(),
  version: Number(version),
  // A copy, or a record's bytes fields would be Buffers that share memory with other rows.
  value: new Uint8Array(value),
});

const standingOf = ({ rank, player, name, score }: Row): Standing => ({
  rank: Number(rank),
  playerId: player.toString(),
  name: name.toString(),
  score,
});

export const READS: Reads = {
  get: (type, key) => ({
    query: (sql) => sql`SELECT key, version, value FROM tickwire.records WHERE id = decode(${idOf(type, key)}, 'hex')`,
    decode: (rows) => rows.map(recordOf)[0],
  }),

  list(type, prefix, after, limit) {
    const start = bytesOf(prefix);
    // The first key after another is that key and a NUL.
    const next = typeof after === "string" ? bytesOf(`${after}\0`) : start;
    const from = Buffer.compare(next, start) > 0 ? next : start;
    // No UTF-8 text has the byte F5, so the bound is past every key with that prefix.
    const to = Buffer.concat([start, Uint8Array.of(0xf5)]);
    return {
      query: (sql) => sql`SELECT key, version, value FROM tickwire.records
        WHERE type = ${type} AND key >= ${from} AND key < ${to}
          AND substr(key, 1, 1024) BETWEEN substr(${from}::bytea, 1, 1024) AND substr(${to}::bytea, 1, 1024)
        ORDER BY substr(key, 1, 1024), key LIMIT ${limit}`,
      decode: (rows) => rows.map(recordOf),
    };
  },

  top: (board, limit, offset) => ({
    query: (sql) => sql`SELECT rank() OVER (ORDER BY score DESC), player, name, score
      FROM (SELECT * FROM tickwire.scores WHERE sha256(board) = sha256(${bytesOf(board)})
        ORDER BY score DESC, version, arrival LIMIT ${limit + offset}) AS best
      ORDER BY score DESC, version, arrival OFFSET ${offset}`,
    decode: (rows) => rows.map(standingOf),
  }),

  standingOf: (board, playerId) => ({
    query: (sql) => sql`SELECT player, name, score,
        1 + (SELECT count(*) FROM tickwire.scores WHERE sha256(board) = sha256(own.board) AND score > own.score) AS rank
      FROM tickwire.scores AS own WHERE id = decode(${idOf(board, playerId)}, 'hex')`,
    decode: (rows) => rows.map(standingOf)[0],
  }),
};
