// The program that buf runs; see buf.gen.yaml.
import { fromBinary, toBinary } from "@bufbuild/protobuf";
import { CodeGeneratorRequestSchema, CodeGeneratorResponseSchema } from "@bufbuild/protobuf/wkt";
import { generate } from "./generate.ts";

const request = fromBinary(CodeGeneratorRequestSchema, await Bun.stdin.bytes());
await Bun.write(Bun.stdout, toBinary(CodeGeneratorResponseSchema, generate(request)));
