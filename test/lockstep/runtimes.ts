import { onTestFinished } from "vitest";
import { ROOT, spawn } from "../support/processes.ts";

const [denoBinary] = new Bun.Glob("node_modules/@deno/*/deno").scanSync({ cwd: ROOT, absolute: true });

/** Each starts a script. Deno may reach only loopback. */
export const RUNTIMES = {
  Bun: (args) => spawn(args),
  Deno(args) {
    const flags = ["--no-lock", "--no-check", "--allow-read", "--allow-env", "--allow-net=127.0.0.1"];
    const env = { ...process.env, DENO_NO_UPDATE_CHECK: "1", NO_COLOR: "1" };
    const child = Bun.spawn([denoBinary, "run", ...flags, ...args], { cwd: ROOT, env, stdout: "pipe", stderr: "pipe" });
    onTestFinished(() => void child.kill("SIGKILL"));
    return child;
  },
};
