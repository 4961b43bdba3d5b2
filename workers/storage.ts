// A storage worker, for what blocks on the disk. The store has one, and recordings another.
import { expose, proxy } from "comlink";
import { StoreEngine } from "../src/storage/engine.ts";
import { RecordingFolder } from "../src/storage/recording-file.ts";
import { openStoreFile } from "../src/storage/store-file.ts";
import { controlPort } from "./start-up.ts";

const worker = {
  open: (path: string): StoreEngine => proxy(new StoreEngine(openStoreFile(path))),
  openRecordings: (path: string): RecordingFolder => proxy(new RecordingFolder(path)),
};
export type StorageWorker = typeof worker;

export async function runStorage(): Promise<void> {
  expose(worker, await controlPort());
}
