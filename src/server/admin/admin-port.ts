// The admin port.
import { Hono } from "hono";
import type { Registry } from "prom-client";
import { type HttpListener, listen } from "../../platform/http-listener.ts";
import { bindError } from "../errors.ts";
import type { Settings } from "../settings.ts";

export const ADMIN_HOST = "127.0.0.1";

export function listenAdmin({ adminPort }: Settings, metrics: Registry): HttpListener {
  const app = new Hono().get(
    "/metrics",
    async () => new Response(await metrics.metrics(), { headers: { "content-type": metrics.contentType } }),
  );
  try {
    return listen({ host: ADMIN_HOST, port: adminPort, fetch: (request) => app.fetch(request) });
  } catch (error) {
    throw bindError(error, "TCP", ADMIN_HOST, adminPort, "--admin-port");
  }
}
