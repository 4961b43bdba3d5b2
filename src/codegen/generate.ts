import { posix } from "node:path";
import { create, type DescFile } from "@bufbuild/protobuf";
import { nestedTypes } from "@bufbuild/protobuf/reflect";
import {
  type CodeGeneratorRequest,
  type CodeGeneratorResponse,
  CodeGeneratorResponseSchema,
} from "@bufbuild/protobuf/wkt";
import { createEcmaScriptPlugin, type Schema } from "@bufbuild/protoplugin";
import { type Catalogue, fileModule, schemaModule } from "./emit/modules.ts";
import { type Lines, moduleOf } from "./emit/source.ts";
import { descendantsOf, type Node, type Struct } from "./layout.ts";
import { layOutMessage } from "./message-layout.ts";
import { OptionReader } from "./options.ts";
import { Problems } from "./problems.ts";
import { StructLayouts } from "./struct-layout.ts";

function catalogueOf(files: readonly DescFile[], problems: Problems): Catalogue {
  const options = new OptionReader(files);
  const layouts = new StructLayouts(options, problems);
  const declared = files.flatMap((file) => [...nestedTypes(file)]).filter((desc) => desc.kind === "message");
  const context = { options, structs: layouts, messagesByName: new Map(declared.map((desc) => [desc.typeName, desc])) };
  const messages = declared.flatMap((desc) => problems.attempt(() => layOutMessage(desc, context)) ?? []);

  const nodesOf = (structs: readonly Struct[]): Node[] =>
    structs.flatMap((struct) => struct.fields).flatMap((field) => descendantsOf(field.node));
  const entities = messages.filter(({ role }) => role.kind === "entity").map(({ struct }) => struct);
  return {
    messages,
    structs: layouts.all,
    enums: [...new Set(nodesOf(layouts.all).flatMap((node) => (node.type === "enum" ? [node.desc] : [])))],
    replies: new Set(messages.flatMap(({ role }) => (role.kind === "request" && role.reply ? [role.reply] : []))),
    viewed: new Set(nodesOf(entities).flatMap((node) => (node.type === "struct" ? [node.struct] : []))),
  };
}

function generateModules(schema: Schema, problems: Problems): void {
  const catalogue = catalogueOf(schema.allFiles, problems);
  const emit = (name: string, lines: Lines): void => {
    if (lines.length > 0) schema.generateFile(name).print(lines.join("\n"));
  };
  for (const file of schema.allFiles) emit(moduleOf(file), fileModule(file, catalogue, problems));
  for (const [folder, files] of Map.groupBy(schema.files, (file) => posix.dirname(file.name))) {
    emit(posix.join(folder, "schema.ts"), schemaModule(folder, files, catalogue, problems));
  }
}

/** Answers buf's request with the generated modules, or with every mistake in the schemas. */
export function generate(request: CodeGeneratorRequest): CodeGeneratorResponse {
  const problems = new Problems();
  const plugin = createEcmaScriptPlugin({
    name: "protoc-gen-tickwire",
    version: "1",
    generateTs: (schema) => generateModules(schema, problems),
  });
  const response = plugin.run({ ...request, parameter: "target=ts" });
  return problems.report
    ? create(CodeGeneratorResponseSchema, { ...response, file: [], error: problems.report })
    : response;
}
