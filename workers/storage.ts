// The storage worker: SQLite blocks, so it has a thread to itself.
import { expose, proxy } from "comlink";
import { StoreEngine } from "../src/storage/engine.ts";
import { openStoreFile } from "../src/storage/store-file.ts";
import { controlPort } from "./start-up.ts";

const worker = { open: (path: string): StoreEngine => proxy(new StoreEngine(openStoreFile(path))) };
export type StorageWorker = typeof worker;

controlPort().then((port) => expose(worker, port));
