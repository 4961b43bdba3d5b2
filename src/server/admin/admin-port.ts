// The admin port.
import { bindError } from "../errors.ts";
import type { HttpServer } from "../http.ts";
import type { Settings } from "../settings.ts";
import type { Site } from "../site.ts";
import { adminApp } from "./admin-app.ts";
import type { Inside } from "./inspector.ts";

export function listenAdmin(settings: Settings, inside: Inside, loadDashboard: () => Promise<Site>): HttpServer {
  const { adminHost, adminPort } = settings;
  const app = adminApp(settings, inside, loadDashboard);
  try {
    return Bun.serve({ hostname: adminHost, port: adminPort, reusePort: false, fetch: app.fetch });
  } catch (error) {
    throw bindError(error, "TCP", adminHost, adminPort, "--admin-port", "--admin-host");
  }
}
