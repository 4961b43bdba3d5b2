// The store's tables in PostgreSQL. A schema that is newer, damaged or another program's is refused, and never written to.
import { createHash } from "node:crypto";
import type { Sql, TransactionSql } from "postgres";
import { SEES_EACH_COMMIT, transactionSettings } from "./connection.ts";

/**
 * Step n takes a database from format n to n + 1. A step that has been released never changes.
 *
 * A game's strings are UTF-8 in `bytea`, which holds NUL and sorts by code point under any collation. An index entry
 * holds under 3 kB, so a row is found by a hash, and only the start of a key is indexed.
 */
const MIGRATIONS = [
  `CREATE TABLE tickwire.store_format (format integer NOT NULL);
   INSERT INTO tickwire.store_format VALUES (0);
   CREATE SEQUENCE tickwire.versions MAXVALUE 9007199254740991;
   CREATE TABLE tickwire.records (
     id bytea PRIMARY KEY, type text COLLATE "C" NOT NULL, key bytea NOT NULL, version bigint NOT NULL, value bytea NOT NULL);
   CREATE INDEX listing ON tickwire.records (type, substr(key, 1, 1024));
   CREATE TABLE tickwire.scores (
     id bytea PRIMARY KEY, board bytea NOT NULL, player bytea NOT NULL, name bytea NOT NULL, score float8 NOT NULL,
     version bigint NOT NULL, arrival bigint GENERATED ALWAYS AS IDENTITY);
   CREATE INDEX ranking ON tickwire.scores (sha256(board), score DESC, version, arrival);
   CREATE TABLE tickwire.receipts (writer uuid PRIMARY KEY, attempt uuid NOT NULL, written_at timestamptz NOT NULL);`,
];
const FORMAT_VERSION = MIGRATIONS.length;
const RELATIONS = ["versions", "records", "scores", "receipts"];

// Processes of different releases share a database, so the locks and the ids are part of the format.
/** "TkWr": the first half of every advisory lock's key. */
export const LOCK_SPACE = 0x546b5772;
/** Held alone by a migration, and shared by writes. */
export const FORMAT_LOCK = -1;
/** Rows share this many locks, so that no write is too large for PostgreSQL's table of locks. */
const ROW_LOCKS = 1024;

export const bytesOf = (text: string): Buffer => Buffer.from(String(text));

/** In hexadecimal. `scope` is a record's type, or a score's board. */
export const idOf = (scope: string, key: string): string =>
  createHash("sha256").update(createHash("sha256").update(scope).digest()).update(key).digest("hex");

export const lockOf = (id: string): number => Number.parseInt(id.slice(0, 4), 16) % ROW_LOCKS;

const refusal = (fault: string): Error => new Error(`its schema "tickwire" ${fault}. It has been left as it is`);

export function refuseNewer(format: number): void {
  if (format > FORMAT_VERSION)
    throw refusal(`has format ${format}, and this release reads up to ${FORMAT_VERSION}. Run a newer Tickwire`);
}

/** Gives 0 for an empty schema, and undefined for none. */
async function formatOf(sql: TransactionSql): Promise<number | undefined> {
  const rows = await sql`SELECT relname FROM pg_namespace AS space LEFT JOIN pg_class ON relnamespace = space.oid
    WHERE nspname = 'tickwire'`;
  const names = rows.map(({ relname }) => relname);
  if (names.length === 0) return undefined;
  if (names[0] === null) return 0;
  if (!names.includes("store_format")) throw refusal("is not a Tickwire store");
  const [{ format } = { format: 0 }] = await sql`SELECT * FROM tickwire.store_format`;
  refuseNewer(format);
  const missing = format >= 1 ? RELATIONS.find((name) => !names.includes(name)) : "format number";
  if (missing) throw refusal(`is damaged (it has no ${missing}). Restore it from a backup`);
  return format;
}

export async function prepareSchema(database: Sql): Promise<void> {
  await database.begin(SEES_EACH_COMMIT, async (sql) => {
    await transactionSettings(sql);
    if ((await formatOf(sql)) !== FORMAT_VERSION) {
      await sql`SELECT pg_advisory_xact_lock(${LOCK_SPACE}, ${FORMAT_LOCK})`;
      // Another process may have done it all in the meantime.
      const format = await formatOf(sql);
      if (format === undefined) await sql`CREATE SCHEMA tickwire`;
      for (const step of MIGRATIONS.slice(format)) await sql.unsafe(step);
      await sql`UPDATE tickwire.store_format SET format = ${FORMAT_VERSION}`;
    }
    // Each process leaves one, and needs it only for seconds after a write.
    await sql`DELETE FROM tickwire.receipts WHERE written_at < now() - interval '1 day'`;
  });
}
