// Serves the page. Its script is bundled at the first visit, so there is no build step.
import { fileURLToPath } from "node:url";

const pathOf = (name: string): string => fileURLToPath(new URL(`./page/${name}`, import.meta.url));

let script: Promise<string> | undefined;

async function bundle(): Promise<string> {
  const { outputs } = await Bun.build({ entrypoints: [pathOf("main.ts")], target: "browser", minify: true });
  return outputs[0].text();
}

export const arenaRoutes = {
  "GET /": (): Response => new Response(Bun.file(pathOf("index.html"))),
  "GET /arena.css": (): Response => new Response(Bun.file(pathOf("arena.css"))),
  "GET /arena.js": async (): Promise<Response> => {
    script ??= bundle();
    return new Response(await script, { headers: { "content-type": "text/javascript" } });
  },
};
