import { type MatchPolicy } from "../coordinator/policy.js";
import type { Simulation } from "../definition.js";
import type { Match } from "../match.js";
import { type InviteOptions } from "./invitations.js";
export interface PeerHostOptions extends MatchPolicy {
    /** The host's own. */
    readonly name?: string;
    readonly team?: number;
    /** The IP address to listen on. The default is 127.0.0.1. */
    readonly address?: string;
    /** The default is any free one. */
    readonly port?: number;
    /** Where guests reach that address and port, if that is elsewhere, as behind a router. */
    readonly publicAddress?: string;
    readonly publicPort?: number;
}
export interface HostedMatch<Input = unknown, Data = unknown> extends Match<Input, Data> {
    /** Text for one guest's `joinPeerMatch`, good for one connection. It holds that connection's keys, so send it privately. */
    invite(options?: InviteOptions): string;
}
/** Starts a match with no server, on Bun or Deno, and plays in its seat 0. It ends for everyone when the host leaves. */
export declare function hostPeerMatch<Input, Data>(simulation: Simulation<Input, Data>, options?: PeerHostOptions): Promise<HostedMatch<Input, Data>>;
export {};
