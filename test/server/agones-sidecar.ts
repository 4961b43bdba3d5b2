// A stand-in for Agones' sidecar, written from its sdk.swagger.json and from what its guides say each call does.
import { onTestFinished } from "vitest";

export class Sidecar {
  /** Every request for a change of state, in order. */
  changes = [];
  pings = 0;
  looks = 0;
  /** While set, changes are accepted and never made, as when Kubernetes refuses them. */
  losesChanges = false;
  status = {
    state: "Scheduled",
    address: "127.0.0.1",
    ports: [
      { name: "http", port: 7003 },
      { name: "game", port: 7001 },
      { name: "webrtc", port: 7002 },
    ],
  };
  #annotations = {};
  #allocations = 0;
  #server;

  listen(port = 0) {
    this.#server = Bun.serve({ hostname: "127.0.0.1", port, fetch: (request) => this.#answer(request) });
    this.port = this.#server.port;
    this.environment = { AGONES_SDK_HTTP_PORT: `${this.port}` };
    onTestFinished(() => this.stop());
    return this;
  }

  stop() {
    return this.#server.stop(true);
  }

  /** As an allocator does it, and as the server does through /allocate. */
  allocate() {
    this.status.state = "Allocated";
    this.#annotations["agones.dev/last-allocated"] = new Date(++this.#allocations * 1000).toISOString();
  }

  async #answer(request) {
    const route = `${request.method} ${new URL(request.url).pathname}`;
    if (route === "GET /gameserver") {
      this.looks++;
      return Response.json({
        object_meta: { name: "game-x", generation: "1", annotations: this.#annotations },
        status: this.status,
      });
    }
    const change = /^POST \/(health|ready|allocate|shutdown)$/.exec(route)?.[1];
    if (!change) return Response.json({ code: 5, message: "Not Found" }, { status: 404 });
    if ((await request.text()) !== "{}") return Response.json({ code: 3, message: "bad body" }, { status: 400 });
    if (change === "health") this.pings++;
    else this.#change(change);
    return Response.json({});
  }

  #change(change) {
    this.changes.push(change);
    if (this.losesChanges || this.status.state === "Shutdown") return;
    if (change === "allocate") this.allocate();
    else this.status.state = change === "ready" ? "Ready" : "Shutdown";
  }
}
