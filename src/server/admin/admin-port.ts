// The admin port.
import { Hono } from "hono";
import type { Registry } from "prom-client";
import { bindError } from "../errors.ts";
import type { HttpServer } from "../http.ts";
import type { Settings } from "../settings.ts";

export const ADMIN_HOST = "127.0.0.1";

export function listenAdmin({ adminPort }: Settings, metrics: Registry): HttpServer {
  const app = new Hono().get(
    "/metrics",
    async () => new Response(await metrics.metrics(), { headers: { "content-type": metrics.contentType } }),
  );
  try {
    return Bun.serve({ hostname: ADMIN_HOST, port: adminPort, reusePort: false, fetch: app.fetch });
  } catch (error) {
    throw bindError(error, "TCP", ADMIN_HOST, adminPort, "--admin-port");
  }
}
