// node-datachannel picks its native addon with a computed `require`, which a bundler cannot follow.
import { dirname } from "node:path";
import type { BunPlugin } from "bun";
import { ADDON_PACKAGES, type Platform, type Target, thisPlatform } from "./targets.ts";

const PICKER = /node-datachannel[\\/]dist[\\/]esm[\\/]lib[\\/]node-datachannel\.mjs$/;

function findAddon(platform: Platform): string | undefined {
  try {
    return Bun.resolveSync(ADDON_PACKAGES[platform], dirname(Bun.resolveSync("node-datachannel", import.meta.dirname)));
  } catch {
    return undefined;
  }
}

const loaderFor = (target: Target, addon: string): string =>
  target === "deno"
    ? `import { createRequire } from "node:module";
       import path from ${JSON.stringify(addon)} with { type: "file" };
       export default createRequire(import.meta.url)(path);`
    : `export default require(${JSON.stringify(addon)});`;

export function webRtcAddon(target: Target, warn: (message: string) => void): BunPlugin {
  const platform = target === "deno" ? thisPlatform() : target;
  const addon = findAddon(platform);
  const [os, cpu, libc] = platform.replace("windows", "win32").split("-");
  if (!addon) {
    warn(
      `the WebRTC addon for ${platform} is not installed, so browsers will play over WebSockets. ` +
        `To include it, run \`bun install --os=${os} --cpu=${cpu}${libc ? ` --libc=${libc}` : ""}\`, and build again`,
    );
  }
  const absent = `export class PeerConnection {
    constructor() { throw new Error("this server was built without the WebRTC addon for ${platform}"); }
  }`;
  return {
    name: "webrtc-addon",
    setup(build) {
      if (addon) build.onLoad({ filter: PICKER }, () => ({ contents: loaderFor(target, addon), loader: "js" }));
      else {
        build.onResolve({ filter: /^node-datachannel$/ }, ({ path }) => ({ path, namespace: "absent" }));
        build.onLoad({ filter: /./, namespace: "absent" }, () => ({ contents: absent, loader: "js" }));
      }
    },
  };
}
