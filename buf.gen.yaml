# Run through `bun run gen`, which replaces gen/ only when every plugin has succeeded.
version: v2
plugins:
  - local: ["bun", "src/codegen/plugin.ts"]
    out: gen
    strategy: all
  - local: ["bun", "node_modules/@bufbuild/protoc-gen-es/bin/protoc-gen-es"]
    out: gen
    strategy: all
    opt: [target=ts, import_extension=ts, erasable_syntax=true]
  - local: ["bun", "scripts/lobby-wire-plugin.ts"]
    out: gen
    strategy: all
    opt: [target=ts]
