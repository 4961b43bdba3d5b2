import { type Messages } from "../runtime/schema.js";
import type { Simulation, SimulationDefinition } from "./definition.js";
/** Checks the one model that every peer of a match runs, and fills in the types of its hooks. */
export declare function defineSimulation<Types extends Messages, Input, Data = undefined>(definition: SimulationDefinition<Types, Input, Data>): Simulation<Input, Data>;
export {};
