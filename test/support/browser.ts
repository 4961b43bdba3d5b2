import { chromium } from "playwright-core";

export const chromiumPath =
  process.env.CHROMIUM ??
  ["chromium", "chromium-browser", "google-chrome"].map((name) => Bun.which(name)).find(Boolean);

export const INSTALL_HINT = "install Chromium (apt-get install chromium), or set CHROMIUM to its path";

/** The flags keep Chromium off the network, and let WebRTC use loopback. */
export const launch = () =>
  chromium.launch({
    executablePath: chromiumPath,
    args: ["--disable-gpu", "--disable-quic", "--allow-loopback-in-peer-connection"],
  });
