// Tells the invoker's calls from those of anybody who can reach Fission's router.
import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import type {
  AdapterSettings,
  AWAIT_HEADER,
  INVOKER_HEADER,
  LOG_IDS_VARIABLE,
  PRIVATE_HOST_VARIABLE,
} from "#languages/adapter.ts";
import { Call } from "./call.ts";
import { enterCall } from "./current-call.ts";
import { changeHeaders, header } from "./forwarding.ts";
import { markOutput } from "./marks.ts";

const invokerHeader: typeof INVOKER_HEADER = "x-sless-invoker";
const awaitHeader: typeof AWAIT_HEADER = "x-sless-await";
const privateHostVariable: typeof PRIVATE_HOST_VARIABLE = "SLESS_PRIVATE_HOST";
const logIdsVariable: typeof LOG_IDS_VARIABLE = "SLESS_LOG_IDS";

/** Begins a call. It returns false if it has taken the request, which was no call. */
export type Admit = (request: IncomingMessage, response?: ServerResponse) => boolean;

export function serveInvoker(settings: AdapterSettings): Admit {
  const isPrivate = process.env[privateHostVariable] !== undefined;
  delete process.env[privateHostVariable];
  if (settings.env[logIdsVariable] !== "off") markOutput(settings);

  return (request, response) => {
    const keys = header(request, invokerHeader);
    if (keys !== undefined) changeHeaders(request, { [invokerHeader]: undefined });
    // A WebSocket's messages come on a socket that is no call's.
    if (!response || (!isPrivate && keys === undefined)) {
      enterCall(undefined);
      return true;
    }
    const token = header(request, awaitHeader);
    if (token !== undefined) {
      void Call.answerWhenDone(token, response);
      return false;
    }
    const mayTell = isPrivate || (keys ?? "").split(",").some((key) => isSameKey(key, settings.invokerKey));
    enterCall(new Call(response, request.headers["x-request-id"], mayTell));
    return true;
  };
}

export function isSameKey(offered: string, key: string | undefined): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return key !== undefined && timingSafeEqual(digest(offered), digest(key));
}
