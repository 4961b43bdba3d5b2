// The production stages on one thread, with no socket and no encryption. Acks go in through the receive stage.
import { defineGame, defineRoom } from "tickwire";
import { Body, schema } from "../../gen/bench/schema.ts";
import { Downlink } from "../../src/client/downlink.ts";
import type { Messenger } from "../../src/client/messenger.ts";
import { Mirror } from "../../src/client/mirror.ts";
import { SnapshotDecoder } from "../../src/client/snapshot-decoder.ts";
import { SendCounter } from "../../src/pipeline/counters.ts";
import { type Cipher, WORK_AREA_BYTES } from "../../src/protocol/netcode/cipher.ts";
import { ClientConnection } from "../../src/protocol/netcode/client-connection.ts";
import { PacketCodec, PacketType, packetSequence, packetType } from "../../src/protocol/netcode/packets.ts";
import { type ConnectToken, readConnectToken } from "../../src/protocol/netcode/tokens.ts";
import { PROTOCOL_ID } from "../../src/protocol/wire.ts";
import { createLocalPipeline } from "../../src/testing/local-pipeline.ts";
import { readJob, report, timeReplication } from "../job.ts";
import { ViewChecker } from "./view-checker.ts";
import { workloadRoom } from "./workload-room.ts";

const ADDRESS = "10.0.0.1";
/** One for each lateness of acks. */
const SAMPLED_CLIENTS = 4;
/** Of each sampled client's snapshots, those before this many are its join. */
const JOIN_SNAPSHOTS = 30;

const job = readJob();
const { shape } = job;
const clientCount = shape.players * job.rooms;
const noCipher = (): Cipher => ({ workArea: new Uint8Array(WORK_AREA_BYTES), seal: () => {}, open: () => true });
const clientCodec = new PacketCodec(noCipher(), PROTOCOL_ID);

let nowMs = 0;
let steps = 0;
let joining: ClientConnection | undefined;
/** By client, which is also its port: the packet number of its snapshot in each of the last eight steps. */
const sequences = new Int32Array(clientCount * 8).fill(-1);
const sampled = Array.from({ length: SAMPLED_CLIENTS }, (): Uint8Array[] => []);

function deliver(datagram: Uint8Array, client: number): void {
  if (joining) joining.receive(datagram, nowMs);
  if (packetType(datagram) !== PacketType.Payload) return;
  sequences[client * 8 + (steps & 7)] = packetSequence(datagram);
  if (client < SAMPLED_CLIENTS) sampled[client].push(datagram.slice());
}

const {
  receive,
  tick,
  senders: [sender],
  lobby,
} = await createLocalPipeline({
  game: defineGame({ rooms: { bench: defineRoom(workloadRoom(shape)) } }),
  overrides: { maxClients: clientCount, handshakesPerSecond: 1e6 },
  clock: { nowMs: () => nowMs, unixSeconds: () => nowMs / 1000 },
  cipher: noCipher(),
  sink: { send: deliver },
  dataDir: "",
  random: Math.random,
  report: (_where, error) => reportError(error),
  warn: console.error,
  serve: (work) => work(lobby.context),
});

for (let client = 0; client < clientCount; client++) {
  const player = { id: "", name: "" };
  const seat = await lobby.broker.reserve({
    roomType: 0,
    roomId: undefined,
    key: undefined,
    create: false,
    player,
    options: undefined,
    admission: undefined,
  });
  if (seat.kind !== "seat") throw new Error(seat.message);
  const token = readConnectToken(lobby.issuer.issue({ ...seat, roomType: 0 })) as ConnectToken;
  joining = new ClientConnection(
    token,
    clientCodec,
    { send: (datagram) => receive.handleDatagram(datagram, client, ADDRESS) },
    nowMs,
  );
  joining.poll(nowMs);
  joining.poll(nowMs);
}
joining = undefined;

// A payload with a four-byte packet number, whose body acks one packet and all before it, and holds nothing else.
const ack = new Uint8Array(1 + 4 + 4 + 16).fill(0x40 | PacketType.Payload, 0, 1);
const ackFields = new DataView(ack.buffer);

function step(): void {
  steps++;
  nowMs = (steps * 1000) / shape.rate - 1;
  ackFields.setUint32(1, steps, true);
  for (let client = 0; client < clientCount; client++) {
    const acked = sequences[client * 8 + ((steps - 2 - (client & 3)) & 7)];
    if (acked < 0) continue;
    ackFields.setUint32(5, 1 | ((acked & 0xffff) << 1) | (1 << 25), true);
    receive.handleDatagram(ack, client, ADDRESS);
  }
  tick.step();
  sender.step();
}

const figures = timeReplication(job, { step, payloadBytes: () => sender.counters[SendCounter.snapshotBytes] });
if (sender.counters[SendCounter.snapshots] !== steps * clientCount) throw new Error("some snapshots were not sent");

let checks = 0;
for (const [seat, datagrams] of sampled.entries()) {
  const checker = new ViewChecker(shape);
  const mirror = new Mirror(schema, reportError);
  const downlink = new Downlink({ tickRate: shape.rate, sendRate: shape.rate }, new SnapshotDecoder(schema), mirror);
  for (const [count, datagram] of datagrams.entries()) {
    clientCodec.open(datagram, new Uint8Array(32));
    downlink.take(clientCodec.reader, packetSequence(datagram), 0, undefined as unknown as Messenger);
    mirror.announce();
    if (count >= JOIN_SNAPSHOTS) checker.check(downlink.tick, seat, mirror.all(Body) as Body[]);
  }
  checks += checker.checks;
}
report({ ...figures, verifiedSnapshots: checks });
