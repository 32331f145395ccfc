import type { IncomingMessage, ServerResponse } from "node:http";
import { format } from "node:util";
import type {
  AdapterSettings,
  LoadError,
  LoadReport,
  PROBE_HEADER,
  ProbeAnswer,
} from "#languages/adapter.ts";
import { type App, type Host, offeredHost } from "#runtimes/nodejs/host.ts";
import { withoutOwnFrames } from "#runtimes/nodejs/own-frames.ts";
import { loadApp } from "./app.ts";
import { allSettled } from "./call.ts";
import { diagnose } from "./diagnose.ts";
import { refuse, tellCauses } from "./failure.ts";
import { findFissionHost } from "./fission-host.ts";
import { carryCors } from "./forwarding.ts";
import { type Admit, isSameKey, serveInvoker } from "./invoker.ts";
import { locateAdapter } from "./own-files.ts";
import { readSettings } from "./settings.ts";

const probeHeader: typeof PROBE_HEADER = "x-sless-probe";

interface Loaded extends LoadReport {
  app: App;
  settings?: AdapterSettings;
  admit?: Admit;
  error?: LoadError;
}

export interface Adapter {
  /** What the probe answers. */
  report: ProbeAnswer;
  /**
   * What Fission's server calls: with a WebSocket in place of a context, and with requests only if it could not
   * be taken over. Two parameters tell it to leave the answer to this function.
   */
  handler(context: { request?: IncomingMessage; response: ServerResponse }, callback: unknown): void;
}

/** Loads the code beside the adapter's file, and takes the host's requests. It keeps a load error for the probe. */
export async function startAdapter(path: string): Promise<Adapter> {
  locateAdapter(path);
  const host = offeredHost() ?? findFissionHost();
  const { app, settings, admit = () => true, ...found } = await load(host);
  const report = { version: settings?.version ?? "", ...found };

  function listener(request: IncomingMessage, response: ServerResponse): void {
    carryCors(request, response);
    if (isProbe(request, settings))
      response.setHeader("content-type", "application/json").end(JSON.stringify(report));
    else if (admit(request, response)) app.listener(request, response);
  }
  const upgrade: App["upgrade"] = (request, ...rest) => admit(request) && app.upgrade?.(request, ...rest);
  host?.serve({ ...app, listener, upgrade: app.upgrade && upgrade, settled: allSettled });
  return {
    report,
    handler(context, callback) {
      const { request, response } = context;
      if (request) carryCors(request, response);
      if (request && (isProbe(request, settings) || !app.stockHandler)) listener(request, response);
      else if (!request || admit(request, response)) app.stockHandler?.(context, callback);
    },
  };
}

async function load(host?: Host): Promise<Loaded> {
  let settings: AdapterSettings | undefined;
  let admit: Admit | undefined;
  try {
    settings = readSettings();
    admit = serveInvoker(settings);
    if (settings.convention === "event") tellCauses();
    return { settings, admit, ...(await loadApp(settings, host)) };
  } catch (thrown) {
    const error = diagnose(thrown);
    const place = error.file ? ` (${error.file}:${error.line ?? 1})` : "";
    console.error(`The function did not load${place}: ${error.message}`);
    if (error.kind === "exception") console.error(withoutOwnFrames(format(thrown)));
    return { settings, admit, error, app: { listener: (_, response) => refuse(response) } };
  }
}

function isProbe({ headers }: IncomingMessage, settings?: AdapterSettings): boolean {
  const offered = headers[probeHeader];
  return typeof offered === "string" && offered !== "" && isSameKey(offered, settings?.probeKey);
}
