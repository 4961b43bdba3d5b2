/** A fault whose message says all that the operator needs, so it is shown as one line and without a stack. */
export class StartError extends Error {
  override readonly name = "StartError";
}

export function bindError(
  error: unknown,
  protocol: "UDP" | "TCP",
  host: string,
  port: number,
  flag: string,
  hostFlag = "--host",
): StartError {
  const text = `${(error as { code?: string }).code} ${(error as Error).name} ${(error as Error).message}`;
  const cause = /EADDRNOTAVAIL|AddrNotAvailable/.test(text)
    ? `this machine has no such address. Choose another ${hostFlag}`
    : /EACCES|PermissionDenied/.test(text)
      ? `permission was denied. Choose another ${flag}`
      : /EADDRINUSE|AddrInUse/.test(text)
        ? `it is in use. Stop what has it, or choose another ${flag}`
        : (error as Error).message;
  return new StartError(`cannot listen on ${protocol} port ${port} of ${host}: ${cause}`);
}
