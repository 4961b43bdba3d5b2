// Waits for the files of a project to be saved.
import { type FSWatcher, readdirSync, statSync, watch } from "node:fs";
import { basename, join, sep } from "node:path";

/** An editor saves a file in several steps. */
const SETTLE_MS = 100;

export class Saves {
  readonly #isWatched: (path: string) => boolean;
  readonly #watchers = new Map<string, FSWatcher>();
  readonly #paths = new Set<string>();
  #saved = Promise.withResolvers<void>();

  /** `isWatched` is asked of folders and files alike, by absolute path. */
  constructor(root: string, isWatched: (path: string) => boolean) {
    this.#isWatched = (path) => !basename(path).startsWith(".") && isWatched(path);
    this.#watch(root);
  }

  /** Gives all that changed since the last call. */
  async next(): Promise<string[]> {
    await this.#saved.promise;
    await Bun.sleep(SETTLE_MS);
    const paths = [...this.#paths];
    this.#paths.clear();
    this.#saved = Promise.withResolvers();
    return paths;
  }

  /** Folder by folder, since a recursive watch would take in all of node_modules. */
  #watch(folder: string): void {
    try {
      const watcher = watch(folder, (_event, name) => name && this.#note(join(folder, name)));
      this.#watchers.set(
        folder,
        watcher.on("error", () => watcher.close()),
      );
      for (const entry of readdirSync(folder, { withFileTypes: true }))
        if (entry.isDirectory() && this.#isWatched(join(folder, entry.name))) this.#watch(join(folder, entry.name));
    } catch (error) {
      // It may have been removed again already.
      if ((error as { code?: string }).code !== "ENOENT") throw error;
    }
  }

  #note(path: string): void {
    if (!this.#isWatched(path)) return;
    // A watcher follows its folder to a new name, and would go on reporting the old one.
    for (const [folder, watcher] of this.#watchers) {
      if (folder !== path && !folder.startsWith(path + sep)) continue;
      watcher.close();
      this.#watchers.delete(folder);
    }
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) this.#watch(path);
    this.#paths.add(path);
    this.#saved.resolve();
  }
}
