import type { HostPlatform } from "./host-platform.ts";

export const hostPlatform: HostPlatform = {
  listen: () => Promise.reject(new TypeError("a browser cannot take connections, so hostGame has no listen there")),
  openData: () => Promise.reject(new TypeError("a browser has no files, so hostGame has no dataDir there")),
};
