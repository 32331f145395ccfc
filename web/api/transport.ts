// One request to the server, and what its fate says about the connection.
import { t } from "#web/i18n/index.ts";
import { isConnected } from "./connection.ts";

/** If a read waits this long and nothing else is answered meanwhile, the page may no longer be current. */
const SILENCE_MS = 20_000;

let answers = 0;

export class Unreachable extends Error {
  constructor() {
    super(t("The server cannot be reached."));
  }
}

export async function request(url: string, init: RequestInit, token?: string): Promise<Response> {
  const headers = new Headers(init.headers);
  if (token !== undefined) headers.set("authorization", `Bearer ${token}`);
  const silence = init.method === "GET" ? watchForSilence() : undefined;
  const response = await fetch(url, { ...init, headers, cache: "no-store" }).catch(() => undefined);
  clearInterval(silence);
  init.signal?.throwIfAborted();
  const isAnswered = response !== undefined && !isFromProxy(response);
  isConnected.set(isAnswered);
  if (!isAnswered) throw new Unreachable();
  answers++;
  return response;
}

function watchForSilence(): number {
  let heard = answers;
  return window.setInterval(() => {
    if (answers === heard) isConnected.set(false);
    heard = answers;
  }, SILENCE_MS);
}

/** The server's own failures are JSON. */
function isFromProxy({ status, headers }: Response): boolean {
  return [502, 503, 504].includes(status) && !headers.get("content-type")?.includes("json");
}
