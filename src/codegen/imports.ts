import type { DescFile } from "@bufbuild/protobuf";

/** The files, and all that they import at any depth. */
export function withImports(files: readonly DescFile[]): Set<DescFile> {
  const all = new Set(files);
  for (const file of all) for (const dependency of file.dependencies) all.add(dependency);
  return all;
}
