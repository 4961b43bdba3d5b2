import type { BitReader } from "./bit-reader.js";
/** A string that is too long is cut at a character boundary. */
export declare function storeString(cells: Float64Array, at: number, value: string | undefined, maxBytes: number): void;
export declare function loadString(cells: Float64Array, at: number): string;
/** Bytes that are too long are refused, since part of them would mean something else. */
export declare function storeBytes(cells: Float64Array, at: number, value: Uint8Array | undefined, maxBytes: number, fieldName: string): void;
export declare const loadBytes: (cells: Float64Array, at: number) => Uint8Array;
export declare function copyBlob(from: Float64Array | Int32Array, at: number, to: Float64Array | Int32Array, toAt: number): void;
export declare function readBlob(reader: BitReader, words: Int32Array, at: number, lengthBits: number, maxBytes: number): void;
/** Fails the reader unless the blob is well-formed UTF-8. TextDecoder could tell, but would allocate. */
export declare function requireUtf8(reader: BitReader, words: Int32Array, at: number): void;
export {};
