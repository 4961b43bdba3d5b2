// The platforms that an executable can be built for.

/** For each, the package that holds its WebRTC addon. */
export const ADDON_PACKAGES = {
  "linux-x64": "@node-datachannel/linux-x64-gnu",
  "linux-arm64": "@node-datachannel/linux-arm64-gnu",
  "linux-x64-musl": "@node-datachannel/linux-x64-musl",
  "linux-arm64-musl": "@node-datachannel/linux-arm64-musl",
  "darwin-x64": "@node-datachannel/darwin-x64",
  "darwin-arm64": "@node-datachannel/darwin-arm64",
  "windows-x64": "@node-datachannel/win32-x64-msvc",
  "windows-arm64": "@node-datachannel/win32-arm64-msvc",
} as const;

export type Platform = keyof typeof ADDON_PACKAGES;
export type Target = Platform | "deno";

export const TARGETS = [...Object.keys(ADDON_PACKAGES), "deno"] as readonly Target[];

export function thisPlatform(): Platform {
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  const libc = process.platform === "linux" && !header.glibcVersionRuntime ? "-musl" : "";
  return `${process.platform.replace("win32", "windows")}-${process.arch}${libc}` as Platform;
}
