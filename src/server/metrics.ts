// The stages' counters, in Prometheus's format.
import { Counter, Gauge, Registry } from "prom-client";
import { DROP_REASONS, ReceiveCounter, SendCounter, TICK_PHASES, TickCounter } from "../pipeline/counters.ts";
import type { PipelineMemory } from "../pipeline/memory.ts";
import { readCounters } from "../shm/counters.ts";

export function createMetrics(memory: PipelineMemory): Registry {
  const registry = new Registry();
  const receive = (name: keyof typeof ReceiveCounter): number =>
    readCounters(ReceiveCounter, memory.receive.counters)[name];
  const tick = (name: keyof typeof TickCounter): number => readCounters(TickCounter, memory.tick.counters)[name];
  const send = (name: keyof typeof SendCounter): number =>
    memory.senders.reduce((total, { counters }) => total + readCounters(SendCounter, counters)[name], 0);

  const gauge = (name: string, help: string, read: () => number): void => {
    const metric: Gauge = new Gauge({ name, help, registers: [registry], collect: () => metric.set(read()) });
  };
  const counter = (name: string, help: string, read: () => number): void =>
    labelled(name, help, undefined, [["", read]]);
  const labelled = (name: string, help: string, label: string | undefined, series: [string, () => number][]): void => {
    const collect = (): void => {
      metric.reset();
      for (const [value, read] of series) metric.inc(label ? { [label]: value } : {}, read());
    };
    const metric: Counter = new Counter({
      name,
      help,
      labelNames: label ? [label] : [],
      registers: [registry],
      collect,
    });
  };

  gauge("tickwire_connections", "Open UDP connections.", () => receive("connections"));
  gauge("tickwire_rooms", "Open rooms.", () => tick("rooms"));
  gauge("tickwire_players", "Seated players.", () => tick("players"));
  gauge("process_resident_memory_bytes", "Resident memory.", () => process.memoryUsage.rss());
  counter("process_cpu_seconds_total", "User and system CPU time.", () => {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1e6;
  });

  counter("tickwire_received_datagrams_total", "Datagrams received.", () => receive("datagrams"));
  counter("tickwire_received_bytes_total", "UDP payload bytes received.", () => receive("bytes"));
  counter("tickwire_timeouts_total", "Connections that went silent.", () => receive("timeouts"));
  labelled(
    "tickwire_dropped_total",
    "Datagrams, or parts of them, that failed a check.",
    "reason",
    DROP_REASONS.map((reason) => [reason, () => receive(reason)]),
  );

  counter("tickwire_ticks_total", "Ticks, over all rooms.", () => tick("ticks"));
  counter("tickwire_overruns_total", "Ticks that ended after the next was due.", () => tick("overruns"));
  counter("tickwire_clock_resets_total", "Times that a room fell five ticks behind.", () => tick("clockResets"));
  counter("tickwire_hook_errors_total", "Errors thrown by hooks.", () => tick("hookErrors"));
  counter("tickwire_inputs_applied_total", "Inputs given to the game.", () => tick("inputsApplied"));
  counter("tickwire_inputs_dropped_total", "Inputs that came faster than the ticks.", () => tick("inputsDropped"));
  labelled(
    "tickwire_tick_seconds_total",
    "Time in each phase of the tick.",
    "phase",
    TICK_PHASES.map((phase) => [phase.replace(/Ms$/, ""), () => tick(phase) / 1000]),
  );

  counter("tickwire_sent_datagrams_total", "Datagrams sent.", () => send("datagrams"));
  counter("tickwire_sent_bytes_total", "UDP payload bytes sent.", () => send("bytes"));
  counter(
    "tickwire_send_failures_total",
    "Datagrams that the socket refused.",
    () => send("sendFailures") + receive("sendFailures"),
  );
  counter("tickwire_snapshots_total", "Snapshots sent.", () => send("snapshots"));
  counter("tickwire_snapshot_bytes_total", "Their bytes before encryption.", () => send("snapshotBytes"));
  counter("tickwire_snapshots_rationed_total", "Snapshots that left out changes.", () => send("snapshotsRationed"));
  counter("tickwire_snapshots_skipped_total", "Snapshots that a slow link had no room for.", () =>
    send("snapshotsSkipped"),
  );
  counter("tickwire_frames_skipped_total", "Frames that a send worker was too late for.", () => send("framesSkipped"));
  counter("tickwire_encodes_total", "Entity updates that were not in the shared cache.", () => send("encodes"));
  return registry;
}
