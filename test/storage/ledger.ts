// Drives ledger-game.ts over HTTP.
export const LEDGER = "test/storage/ledger-game.ts";
export const post = async ({ url }, key, body) =>
  (await fetch(`${url}/entries/${key}`, { method: "POST", body })).json();
export const entries = async ({ url }, side) => (await fetch(`${url}/entries/${side}`)).json();
