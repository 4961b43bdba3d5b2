// One entity from a plain object to bytes and back to a new object, by Tickwire's codec and by @bufbuild/protobuf.
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { BodySchema } from "../gen/bench/bench_pb.ts";
import { Body } from "../gen/bench/schema.ts";
import { BitReader } from "../src/runtime/bit-reader.ts";
import { BitWriter } from "../src/runtime/bit-writer.ts";
import { Audience } from "../src/runtime/schema.ts";
import { type Figures, median } from "./job.ts";
import { type Held, verifyView } from "./verify.ts";
import { SHAPES, Workload } from "./workload.ts";

const ROUNDS = 9;
const PASSES = 200;

export function compareCodecs(): Record<string, Figures> {
  const workload = new Workload(SHAPES.melee);
  for (let step = 0; step < 100; step++) workload.step();
  const { x, y, z, yaw, health, flags } = workload;
  const bodies = Array.from(x, (_, i) =>
    create(BodySchema, { x: x[i], y: y[i], z: z[i], yaw: yaw[i], health: health[i], flags: flags[i] }),
  );

  const cells = new Float64Array(Body.cellCount);
  const words = new Int32Array(Body.wordCount);
  const writer = BitWriter.withCapacity(64);
  const reader = new BitReader(writer.bytes);
  const host = { resolve: (): undefined => undefined };
  let bytes = 0;
  const roundTrips: Record<string, (body: (typeof bodies)[number]) => Held> = {
    tickwire(body) {
      Body.store(cells, 0, body);
      Body.quantise(cells, 0, words, 0);
      writer.position = 0;
      Body.write(writer, words, 0, Audience.All);
      bytes += writer.align();
      Body.read(reader.open(0, writer.align()), words, 0, Audience.All);
      Body.dequantise(words, 0, cells, 0);
      return Body.load(cells, 0, host) as Held;
    },
    protobuf(body) {
      const encoded = toBinary(BodySchema, body);
      bytes += encoded.length;
      return fromBinary(BodySchema, encoded);
    },
  };

  const decoded = new Array<Held>(bodies.length);
  const runs = Array.from({ length: ROUNDS }, () =>
    Object.values(roundTrips).map((roundTrip) => {
      bytes = 0;
      const startMs = performance.now();
      for (let pass = 0; pass < PASSES; pass++)
        for (let i = 0; i < bodies.length; i++) decoded[i] = roundTrip(bodies[i]);
      const ns = ((performance.now() - startMs) * 1e6) / (PASSES * bodies.length);
      verifyView(workload, 0, new Map(decoded.entries()));
      return { ns, bytes: bytes / (PASSES * bodies.length) };
    }),
  );
  const figuresOf = (index: number): Figures => ({
    nsPerEncodeAndDecode: median(runs.map((run) => run[index].ns)),
    bytesPerEntity: runs[0][index].bytes,
  });
  const [tickwire, protobuf] = [figuresOf(0), figuresOf(1)];
  return {
    tickwire: { ...tickwire, timesAsFast: protobuf.nsPerEncodeAndDecode / tickwire.nsPerEncodeAndDecode },
    protobuf,
  };
}
