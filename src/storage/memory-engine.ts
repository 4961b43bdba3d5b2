// The store's engine where there is no SQLite, as in a browser. It lasts as long as the program.
import type { Standing, Versioned } from "../game/store.ts";
import {
  combineScore,
  describeConflict,
  type Engine,
  type Score,
  type Write,
  type WriteOutcome,
} from "./engine-contract.ts";

function tableIn<Row>(tables: Map<string, Map<string, Row>>, name: string): Map<string, Row> {
  return tables.get(name) ?? (tables.set(name, new Map()).get(name) as Map<string, Row>);
}

/** By code point, as SQLite orders text. */
function compareKeys(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

export class MemoryEngine implements Engine {
  readonly #records = new Map<string, Map<string, Versioned<Uint8Array>>>();
  readonly #boards = new Map<string, Map<string, Score>>();
  #version = 0;

  get(type: string, key: string): Versioned<Uint8Array> | undefined {
    return structuredClone(this.#records.get(type)?.get(key));
  }

  list(type: string, prefix: string, after: string | undefined, limit: number): Versioned<Uint8Array>[] {
    const rows = [...tableIn(this.#records, type).values()]
      .filter(({ key }) => key.startsWith(prefix) && (after === undefined || compareKeys(key, after) > 0))
      .sort((a, b) => compareKeys(a.key, b.key));
    return structuredClone(rows.slice(0, limit));
  }

  top(board: string, limit: number, offset: number): Standing[] {
    return [...tableIn(this.#boards, board).values()]
      .sort((a, b) => b.score - a.score || a.version - b.version)
      .slice(offset, offset + limit)
      .map(({ playerId }) => this.standingOf(board, playerId) as Standing);
  }

  standingOf(board: string, playerId: string): Standing | undefined {
    const scores = tableIn(this.#boards, board);
    const own = scores.get(playerId);
    if (!own) return undefined;
    const rank = 1 + [...scores.values()].filter(({ score }) => score > own.score).length;
    return { rank, playerId, name: own.name, score: own.score };
  }

  write(writes: readonly Write[]): WriteOutcome {
    const version = this.#version + 1;
    const undo: (() => void)[] = [];
    const change = <Row>(table: Map<string, Row>, key: string, row: Row | undefined): void => {
      const before = table.get(key);
      const set = (value: Row | undefined): void => void (value ? table.set(key, value) : table.delete(key));
      undo.unshift(() => set(before));
      set(row);
    };
    for (const write of writes) {
      if ("board" in write) {
        const scores = tableIn(this.#boards, write.board);
        change(scores, write.playerId, combineScore(scores.get(write.playerId), write, version));
        continue;
      }
      const { type, key, value } = write;
      const records = tableIn(this.#records, type);
      const stored = records.get(key)?.version ?? 0;
      if (stored !== write.version) {
        for (const step of undo) step();
        return { code: "conflict", message: describeConflict(write, stored) };
      }
      change(records, key, value && { key, version, value });
    }
    this.#version = version;
    return { version };
  }
}
