import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";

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

/** Has every data channel drop what it is given while `isUdpBlocked` is set, as a firewall would. */
function installFirewall(isUdpBlocked) {
  globalThis.isUdpBlocked = isUdpBlocked;
  const { send } = RTCDataChannel.prototype;
  RTCDataChannel.prototype.send = function (data) {
    if (!globalThis.isUdpBlocked) send.call(this, data);
  };
}

/** Gives a function that opens a page, each with storage of its own. An error in any page fails the test. */
export async function opener() {
  const browser = await launch();
  onTestFinished(() => browser.close());
  const errors = [];
  onTestFinished(() => expect(errors).toEqual([]));
  return async (url, isUdpBlocked = false) => {
    const page = await browser.newPage({ viewport: { width: 800, height: 600 } });
    page.on("pageerror", (error) => errors.push(error));
    await page.addInitScript(installFirewall, isUdpBlocked);
    await page.goto(url);
    return page;
  };
}

export const until = (page, condition, argument) => page.waitForFunction(condition, argument, { polling: 50 });
