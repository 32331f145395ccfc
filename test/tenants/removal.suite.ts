import { expect, test } from "bun:test";
import {
  Environments,
  Functions,
  HttpTriggers,
  Packages,
  TimeTriggers,
} from "#backends/fission/objects/kinds.ts";
import { FissionSources } from "#backends/fission/sources.ts";
import { attemptOf } from "#functions/attempts.ts";
import { Janitor } from "#functions/janitor.ts";
import { recover } from "#functions/recovery.ts";
import { FunctionService } from "#functions/service.ts";
import { Secrets } from "#store/core-kinds.ts";
import { annotations, expiryOf, labels } from "#store/labels.ts";
import { ensure, modify } from "#store/writes.ts";
import { Problem } from "#support/problem.ts";
import { reapOnce } from "#tenants/reapers/index.ts";
import { eventually } from "#test/eventually.ts";
import { functionObject, packageObject } from "./objects.ts";
import { deploy, partsOf, reaping } from "./reapers.suite.ts";
import { intercepted } from "./replica.ts";
import type { Setting } from "./tenants.suite.ts";

/** A store whose process is lost after that many writes. */
function lostAfter(writes: number, store) {
  let left = writes;
  return intercepted(store, (method) => {
    if (!["get", "list"].includes(method) && left-- <= 0) throw new Error("lost");
  });
}

/** A delete from the console, in either store. */
export function removalSuite({ admin, start }: Setting) {
  const kinds = [Functions, Packages, Secrets, HttpTriggers, TimeTriggers, Environments];
  const belongingsOf = async (namespace: string) => {
    const lists = await Promise.all(kinds.map((kind) => admin().list(kind, { namespace })));
    return lists.flatMap(({ items }, n) => items.map(({ metadata }) => `${kinds[n].kind}/${metadata.name}`));
  };

  async function createPlain({ namespace, name }, finalizers?: string[]) {
    const fn = functionObject(namespace, name);
    fn.metadata.finalizers = finalizers;
    fn.spec.package.packageref = { namespace, name: "code" };
    await ensure(admin(), Packages, packageObject(namespace, "code"));
    await admin().create(Functions, fn);
  }

  const makers = {
    async "a simple function whose latest deploy failed"(context, key) {
      await deploy(context, key, { route: { url: "/hello", methods: ["GET"] }, schedule: "@hourly" });
      const [{ metadata, spec }] = (await admin().list(Packages, key)).items;
      const intent = {
        ...JSON.parse(metadata.annotations[annotations.intent]),
        id: "failed",
        acceptedAt: Date.now(),
      };
      const marks = {
        labels: { ...metadata.labels, [labels.failed]: "true" },
        annotations: {
          [annotations.intent]: JSON.stringify(intent),
          [annotations.failure]: "No such module",
        },
      };
      await admin().create(Packages, { metadata: { ...key, name: "attempt", ...marks }, spec });
      expect(attemptOf(await context.functions.read(key)).name).toBe("attempt");
    },
    "a plain function": (_, key) => createPlain(key),
  };

  test.each(Object.keys(makers))("a delete of %s is finished, whichever write was its last", async (what) => {
    using replica = await start();
    const context = reaping(replica);
    const key = { namespace: await replica.signUp(), name: "hello" };

    let isCutOff = true;
    for (let writes = 1; isCutOff; writes++) {
      await makers[what](context, key);
      const spec = { relativeurl: "/also", functionref: { type: "name", name: key.name } };
      await admin().create(HttpTriggers, { metadata: { ...key, name: "by-hand" }, spec });

      const doomed = new FunctionService(
        partsOf({ ...context.site, store: lostAfter(writes, replica.store) }),
      );
      isCutOff = await doomed.purge(key).then(
        () => false,
        ({ message }) => expect(message).toBe("lost") ?? true,
      );
      expect(await context.functions.list(key.namespace), `listed after ${writes} writes`).toEqual([]);

      const stop = new AbortController();
      const next = { signal: stop.signal, log: replica.log };
      const adoptions = { includes: () => false, expiryOf, onChange() {} };
      const index = await FissionSources.start({ ...next, ...context.site, adoptions });
      const isOurs = (namespace: string) => namespace === key.namespace;
      const janitor = new Janitor({ ...next, functions: context.functions, index, isOurs });
      await eventually(async () => {
        await reapOnce({ ...context, functions: janitor });
        expect(await belongingsOf(key.namespace), `left after ${writes} writes`).toEqual([]);
      }).finally(() => stop.abort());
    }
  });

  const failing = ({ site }, failed: string) => {
    const store = intercepted(site.store, (method) => {
      if (method === failed) throw new Problem("unavailable", "No answer.");
    });
    return new FunctionService(partsOf({ ...site, store }));
  };

  test("a delete needs no update to succeed, and says so if only the clearing up fails", async () => {
    using replica = await start();
    const key = { namespace: await replica.signUp(), name: "hello" };
    await createPlain(key);
    await failing(reaping(replica), "update").purge(key);
    expect(await belongingsOf(key.namespace)).toEqual([]);

    await createPlain(key);
    await expect(failing(reaping(replica), "delete").purge(key)).rejects.toThrow(/is deleted, .* No answer/);
    await reaping(replica).functions.tryRecover(key);
    expect(await belongingsOf(key.namespace)).toEqual([]);
  });

  test("a shared Package goes with the last of its functions, even if they go at once", async () => {
    using replica = await start();
    const { functions } = reaping(replica);
    const namespace = await replica.signUp();
    const [first, ...rest] = ["a", "b", "c"].map((name) => ({ namespace, name }));
    for (const key of [first, ...rest]) await createPlain(key);
    await functions.purge(first);
    expect(await belongingsOf(namespace)).toContain("Package/code");
    await Promise.all(rest.map((key) => functions.purge(key)));
    expect(await belongingsOf(namespace)).toEqual([]);
  });

  test("what is made while a finalizer holds the deleted Function stays", async () => {
    using replica = await start();
    const { functions } = reaping(replica);
    const key = { namespace: await replica.signUp(), name: "hello" };
    await createPlain(key, ["example.com/held"]);
    const purged = functions.purge(key);
    await eventually(async () =>
      expect((await admin().get(Functions, key)).metadata).toHaveProperty("deletionTimestamp"),
    );
    await admin().create(Packages, packageObject(key.namespace, "code"));
    await recover(partsOf(reaping(replica).site), key);
    await modify(admin(), Functions, key, ({ metadata }) => delete metadata.finalizers);
    await purged;
    expect(await belongingsOf(key.namespace)).toEqual(["Package/code"]);
  });
}
