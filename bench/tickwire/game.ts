import { defineGame, defineRoom } from "tickwire";
import { readJob } from "../job.ts";
import { workloadRoom } from "./workload-room.ts";

export default defineGame({ rooms: { bench: defineRoom(workloadRoom(readJob().shape)) } });
