// Calls to the admin port. URLs are relative, so the page also works behind a proxy that adds a prefix.

const TOKEN_KEY = "tickwire-admin-token";
const TIMEOUT_MS = 5000;

/** An answer that is an error. */
export class Refused extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export const hasToken = (): boolean => sessionStorage.getItem(TOKEN_KEY) !== null;
export const forgetToken = (): void => sessionStorage.removeItem(TOKEN_KEY);

/** What no header can hold is in no token either, and is sent as a wrong character. */
export const keepToken = (token: string): void =>
  sessionStorage.setItem(TOKEN_KEY, token.trim().replace(/[^!-~]/g, "?"));

async function call(method: string, path: string): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const response = await fetch(`api/${path}`, {
    method,
    headers: token === null ? {} : { authorization: `Bearer ${token}` },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (response.ok) return response;
  const { error = `the server answered ${response.status}` } = await response.json().catch(() => ({}));
  throw new Refused(response.status, error);
}

export const read = async <Report>(path: string, query: Record<string, string>): Promise<Report> =>
  (await call("GET", `${path}?${new URLSearchParams(query)}`)).json();

export const act = (path: string): Promise<unknown> => call("POST", path);
