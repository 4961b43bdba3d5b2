/** Each is as the server's setting of that name. */
export interface ListenOptions {
    readonly host?: string;
    readonly port?: number;
    readonly httpPort?: number;
    readonly webrtcPort?: number;
    readonly publicAddress?: string;
    readonly publicPort?: number;
}
export {};
