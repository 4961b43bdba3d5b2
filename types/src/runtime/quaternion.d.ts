import { View } from "./entity.js";
export interface Quaternion {
    x: number;
    y: number;
    z: number;
    w: number;
}
export declare function storeQuaternion(cells: Float64Array, at: number, value: Readonly<Quaternion> | undefined): void;
export declare const loadQuaternion: (cells: Float64Array, at: number) => Quaternion;
/** `steps` is the word that stands for 1/√2, which no part but the largest can exceed. */
export declare function quantiseQuaternion(cells: Float64Array, at: number, words: Int32Array, wordAt: number, steps: number): void;
export declare function dequantiseQuaternion(words: Int32Array, wordAt: number, cells: Float64Array, at: number, steps: number): void;
/** A quaternion inside an entity. It is normalised when it is sent. */
export declare class QuaternionView extends View implements Quaternion {
    #private;
    get x(): number;
    set x(value: number);
    get y(): number;
    set y(value: number);
    get z(): number;
    set z(value: number);
    get w(): number;
    set w(value: number);
    $copy(): Quaternion;
}
export {};
