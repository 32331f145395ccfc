// Fission cannot run without a node and its images. This plays its part on a real API server: the local engine
// builds and runs the objects, behind loopback routes that answer as the router and storagesvc do.

import { TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { LocalEngine } from "#backends/local/engine.ts";
import type { History } from "#history/history.ts";
import { Informer } from "#store/informer.ts";
import { ReconcileLoop } from "#store/reconcile-loop.ts";
import type { ObjectStore } from "#store/store.ts";
import { silentLog } from "#support/log.ts";
import { cacheDirectory, scratchDirectory } from "#test/files.ts";
import { parseSchedule } from "#triggers/cron.ts";

/** As Fission's timer does, it goes by `cron` alone, starts again at every edit, and keeps no record. */
async function runTimer(store: ObjectStore, engine: LocalEngine, signal: AbortSignal) {
  const triggers = await Informer.start(store, TimeTriggers, { signal, log: silentLog });
  const dueTimes = new WeakMap<object, Date | undefined>();
  const loop = new ReconcileLoop(
    async (key) => {
      const trigger = triggers.get(key);
      if (!trigger) return undefined;
      const { cron, functionref, method = "POST" } = trigger.spec;
      const next = () => parseSchedule(cron).nextAfter(new Date());
      if (dueTimes.getOrInsertComputed(trigger, next) <= new Date()) {
        dueTimes.set(trigger, next());
        const headers = new Headers({ "x-fission-timer-name": key.name });
        engine.call({ ...key, name: functionref.name }, { method, path: "/", headers }).catch(() => {});
      }
      const due = dueTimes.get(trigger);
      return due && { againInMs: due.getTime() - Date.now() };
    },
    { name: "timer", concurrency: 1, signal, log: silentLog },
  );
  triggers.subscribe((key) => loop.enqueue(key));
}

export async function startFissionStandIn(store: ObjectStore, history: History) {
  const engine = await LocalEngine.start({
    store,
    log: silentLog,
    dataDirectory: scratchDirectory(),
    cacheDirectory,
    // There are no pods whose logs the server could copy.
    onOutput: ({ name, ...source }, stream, line) =>
      history.append({ ...source, function: name, time: Date.now(), stream, line }),
  });

  const life = new AbortController();
  await runTimer(store, engine, life.signal);

  const archives = new Map<string, Uint8Array>();
  const getOwn = engine.archives.get.bind(engine.archives);
  engine.archives.get = async (namespace, url) =>
    archives.get(new URL(url).searchParams.get("id")) ?? getOwn(namespace, url);

  async function keepArchive(request: Request) {
    const id = crypto.randomUUID();
    archives.set(id, await (await request.formData()).get("uploadfile").bytes());
    return Response.json({ id });
  }

  function readArchive(request: Request) {
    const archive = archives.get(new URL(request.url).searchParams.get("id"));
    return archive ? new Response(archive) : new Response("Error retrieving item", { status: 404 });
  }

  async function route(request: Request) {
    const { pathname, search } = new URL(request.url);
    const [, namespace, name, path] = pathname.match(/^\/fission-function\/([^/]+)\/([^/]+)(.*)$/);
    const { method, headers, signal } = request;
    const body = request.body ? await request.bytes() : undefined;
    const call = { method, path: (path || "/") + search, headers: new Headers(headers), body, signal };
    const answer = await engine.call({ namespace, name }, call).catch(() => undefined);
    return answer?.response ?? new Response("error sending request to function", { status: 502 });
  }

  /** From 1.24 the internal router refuses preflights, and strips CORS headers from answers. */
  async function routeWithoutCors(request: Request) {
    if (request.method === "OPTIONS" && request.headers.has("access-control-request-method"))
      return new Response(null, { status: 403 });
    const response = await route(request);
    for (const name of [...response.headers.keys()])
      if (name.startsWith("access-control-")) response.headers.delete(name);
    return response;
  }

  const routes = {
    "/v1/archive": { POST: keepArchive, GET: readArchive },
    "/fission-function/*": routeWithoutCors,
  };
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, routes });
  return {
    url: server.url.origin,
    async [Symbol.asyncDispose]() {
      life.abort();
      await engine.stop();
      await server.stop(true);
    },
  };
}
