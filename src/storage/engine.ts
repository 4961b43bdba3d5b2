// The store's SQL. It is synchronous, so a server runs it on a worker of its own.
import type { DatabaseSync, SQLInputValue, StatementSync } from "node:sqlite";
import type { Standing, Versioned } from "../game/store.ts";
import { describeConflict, type Engine, type Write, type WriteOutcome } from "./engine-contract.ts";

const SQLITE_FULL = 13;

export class StoreEngine implements Engine {
  readonly #database: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  constructor(database: DatabaseSync) {
    this.#database = database;
  }

  get(type: string, key: string): Versioned<Uint8Array> | undefined {
    return this.#rows<Versioned<Uint8Array>>(
      "SELECT key, version, value FROM records WHERE type = ? AND key = ?",
      type,
      key,
    )[0];
  }

  list(type: string, prefix: string, after: string | undefined, limit: number): Versioned<Uint8Array>[] {
    // No UTF-8 text has the byte F5, so the bound is past every key with that prefix.
    const sql = `SELECT key, version, value FROM records
      WHERE type = ?1 AND key >= max(?2, coalesce(?3, '')) AND key < ?2 || CAST(x'F5' AS TEXT) AND key IS NOT ?3 ORDER BY key LIMIT ?4`;
    return this.#rows(sql, type, prefix, after ?? null, limit);
  }

  top(board: string, limit: number, offset: number): Standing[] {
    const sql = `SELECT rank() OVER (ORDER BY score DESC) AS rank, player AS playerId, name, score
      FROM (SELECT * FROM scores WHERE board = ?1 ORDER BY score DESC, version LIMIT ?2 + ?3)
      ORDER BY score DESC, version LIMIT ?2 OFFSET ?3`;
    return this.#rows(sql, board, BigInt(limit), BigInt(offset));
  }

  standingOf(board: string, playerId: string): Standing | undefined {
    const sql = `SELECT 1 + (SELECT count(*) FROM scores WHERE board = own.board AND score > own.score) AS rank, player AS playerId, name, score
      FROM scores AS own WHERE board = ? AND player = ?`;
    return this.#rows<Standing>(sql, board, playerId)[0];
  }

  write(writes: readonly Write[]): WriteOutcome {
    const database = this.#database;
    try {
      database.exec("BEGIN IMMEDIATE");
      // One counter for all records, so that a record that is deleted and made again never repeats a version.
      const [{ version }] = this.#rows<{ version: number }>(
        "UPDATE last_version SET version = version + 1 RETURNING version",
      );
      for (const write of writes) {
        const conflict = this.#apply(write, version);
        if (conflict) return { code: "conflict", message: conflict };
      }
      database.exec("COMMIT");
      return { version };
    } catch (error) {
      const { errcode = 0, message } = error as { errcode?: number; message: string };
      return {
        code: (errcode & 255) === SQLITE_FULL ? "disk-full" : "failed",
        message: `nothing was saved: ${message}`,
      };
    } finally {
      if (database.isTransaction) database.exec("ROLLBACK");
    }
  }

  close(): void {
    this.#database.close();
  }

  /** Gives the conflict, if there is one. */
  #apply(write: Write, version: number): string | undefined {
    if ("board" in write) {
      const sql = `INSERT INTO scores VALUES (?1, ?2, coalesce(?3, ''), ?4, ?5) ON CONFLICT DO UPDATE SET name = coalesce(?3, name),
        score = CASE ?6 WHEN 'add' THEN score + ?4 WHEN 'set' THEN ?4 ELSE max(score, ?4) END,
        version = CASE WHEN ?6 = 'best' AND score >= ?4 THEN version ELSE ?5 END`;
      this.#rows(sql, write.board, write.playerId, write.name ?? null, write.score, version, write.mode);
      return undefined;
    }
    const { type, key, value } = write;
    const stored =
      this.#rows<{ version: number }>("SELECT version FROM records WHERE type = ? AND key = ?", type, key)[0]
        ?.version ?? 0;
    if (stored !== write.version) return describeConflict(write, stored);
    if (value)
      this.#rows("INSERT OR REPLACE INTO records VALUES (?, ?, ?, coalesce(?, x''))", type, key, version, value);
    else this.#rows("DELETE FROM records WHERE type = ? AND key = ?", type, key);
    return undefined;
  }

  #rows<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement.all(...values).map((row) => ({ ...row }) as Row);
  }
}
