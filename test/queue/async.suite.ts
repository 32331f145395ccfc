import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { runSless } from "#test/server.ts";
import { EMPTY } from "./queues.suite.ts";
import { accepted, publish, refusal, type Site, shows, stands, TRACE, v1 } from "./site.ts";

const answerOf = async (response: Response) => ({ status: response.status, body: await response.json() });

/** Async calls, as tenants and their callers see them on either broker. */
export function asyncSuite(site: Site) {
  test("the request reaches the function byte for byte, and its state and result can be read", async () => {
    const tenant = await site.tenant();
    const gate = Promise.withResolvers<Response>();
    const seen = await site.serve(tenant, "hook", { async: true }, () => gate.promise);
    const body = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    const headers = { ...TRACE, authorization: "Basic c2hvcA==", "x-signature": "é".repeat(3000) };
    const forged = { "x-sless-attempt": "9", "accept-encoding": "gzip" };
    const response = await tenant.call("/hook/a%20b?x=1&async=true", {
      method: "PUT",
      headers: { ...headers, ...forged },
      body,
    });
    const { id } = await response.json();
    expect([response.status, response.headers.get("x-request-id")]).toEqual([202, id]);

    await stands(tenant, id, {
      function: "hook",
      state: "running",
      attempts: 1,
      result: null,
      ended_at: null,
    });
    gate.resolve(new Response("готово\0"));
    await stands(tenant, id, {
      state: "succeeded",
      attempts: 1,
      status: 200,
      result: "готово\0",
      error: null,
    });
    const own = { "x-sless-attempt": "1", "x-sless-message-id": id, "x-request-id": id };
    expect(seen).toMatchObject([
      { method: "PUT", url: "/a%20b?x=1&async=true", body, headers: { ...headers, ...own } },
    ]);
    expect(seen[0].headers["accept-encoding"] ?? "").not.toContain("gzip");
    expect((await (await site.tenant()).api(`GET /async/${id}`)).status).toBe(404);
  });

  test("calls are listed by state and function, and one that failed is read and made again alone", async () => {
    const tenant = await site.tenant();
    let status = 500;
    await site.serve(tenant, "f", { async: true, maxRetries: 0 }, () => new Response("no", { status }));
    await site.serve(tenant, "g", { async: true }, () => new Response("x".repeat(3000)));
    const ids = await Array.fromAsync(["/f/a", "/f/b", "/g"], (path) =>
      accepted(tenant, path, { body: Buffer.from([255]) }),
    );
    await stands(tenant, ids[2], { state: "succeeded", result: "x".repeat(3000) });
    await shows(tenant, "/queues/async:f", { dead: 2 });
    const list = async (query: string, caller = tenant) => (await caller.api(`GET /async?${query}`)).body;
    const first = await list("limit=2");
    const all = [...first.items, ...(await list(`limit=2&cursor=${first.next}`)).items];
    expect(all.map(({ id }) => id).sort()).toEqual(ids.toSorted());
    expect(await list("state=failed")).toMatchObject({ items: Array(2).fill({ result: "no" }), next: null });
    expect((await list("function=g")).items).toMatchObject([{ id: ids[2], result: null }]);
    expect(await tenant.api("GET /async?cursor=x")).toMatchObject(refusal(400, "cursor: "));

    const limited = await tenant.withKey({ scopes: ["deploy"], functions: ["g"] });
    expect((await list("", limited)).items).toMatchObject([{ id: ids[2] }]);
    for (const route of [
      `GET /async/${ids[0]}/request`,
      `POST /async/${ids[0]}/retry`,
      "GET /async?function=f",
    ])
      expect((await limited.api(route)).status).toBe(403);

    expect((await tenant.api(`GET /async/${ids[1]}/request`)).body).toMatchObject({
      path: "/b",
      body_base64: "/w==",
    });
    status = 200;
    expect((await tenant.api(`POST /async/${ids[1]}/retry`)).status).toBe(202);
    await stands(tenant, ids[1], { state: "succeeded", attempts: 1 });
    expect(await tenant.api(`POST /async/${ids[1]}/retry`)).toMatchObject(refusal(409, "has not failed"));
    expect((await v1(tenant, `DELETE /queues/async:f/dead-letters/${ids[0]}`)).body).toEqual({ deleted: 1 });
    expect(await tenant.api(`POST /async/${ids[0]}/retry`)).toMatchObject(refusal(404, "no dead letter"));
  });

  test("a failure is retried, ends as a dead letter with its cause, is reported, and can be sent back", async () => {
    const tenant = await site.tenant();
    const reports = await site.serve(tenant, "alert", { private: true });
    let status = 503;
    await site.serve(
      tenant,
      "f",
      { async: true, maxRetries: 1, onFailure: "alert" },
      () => new Response("closed", { status }),
    );
    const id = await accepted(tenant, "/f/orders?secret=1", { body: "17", headers: TRACE });
    const error = "The function answered 503. closed";
    await stands(tenant, id, { state: "waiting", attempts: 1, status: 503, error });
    await stands(tenant, id, { state: "failed", attempts: 2, error, ended_at: expect.any(String) });
    await shows(tenant, "/queues/async:f/dead-letters", [
      { id, attempts: 2, cause: error, method: "POST", path: "/orders", body: "17" },
    ]);
    const metrics = async (caller) => Buffer.from((await caller.api("GET /metrics")).body).toString();
    const gauge = 'sless_queue_messages{queue="async:f",function="f",state="dead"} 1';
    expect(await metrics(tenant)).toContain(gauge);
    expect(await metrics(await tenant.withKey({ scopes: ["read"], functions: ["alert"] }))).not.toContain(
      "async:f",
    );
    await eventually(() => expect(reports).toMatchObject([{ headers: TRACE }]));
    expect(reports[0].json).toEqual({
      ...{ kind: "async", function: "f", request_id: id, cause: error, attempts: 2 },
      ...{ method: "POST", path: "/orders", body: "17", failed_at: expect.any(String) },
    });

    // A form's handler answers with a redirect when its work is done.
    status = 303;
    expect((await v1(tenant, "POST /queues/async:f/dead-letters/redrive")).body).toEqual({ moved: 1 });
    expect((await tenant.api(`GET /async/${id}`)).body.state).not.toBe("failed");
    await stands(tenant, id, { state: "succeeded", status: 303, error: null });
    await shows(tenant, "/queues/async:f", EMPTY);
  });

  test("requests with one Idempotency-Key are one call, even at once, and the key fits no other request", async () => {
    const tenant = await site.tenant();
    const [seen, others] = await Promise.all(
      ["f", "g"].map((name) => site.serve(tenant, name, { async: true })),
    );
    const init = { method: "POST", headers: { "idempotency-key": "order 17" }, body: "pay" };
    const ids = await Promise.all(Array.from({ length: 12 }, () => accepted(tenant, "/f", init)));
    expect(new Set(ids).size).toBe(1);
    await stands(tenant, ids[0], { state: "succeeded" });
    expect(await accepted(tenant, "/f", init)).toBe(ids[0]);
    expect(
      (
        await tenant.api(
          "POST /functions/f/invoke?async=true&headers=%7B%22idempotency-key%22:%22order%2017%22%7D",
          "pay",
        )
      ).body,
    ).toEqual({ id: ids[0] });

    expect(await answerOf(await tenant.call("/f", { ...init, body: "refund" }))).toMatchObject(
      refusal(422, "Idempotency-Key was used"),
    );
    const long = { ...init, headers: { "idempotency-key": "k".repeat(256) } };
    expect(await answerOf(await tenant.call("/f", long))).toMatchObject(refusal(400, "1 to 255"));
    await stands(tenant, await accepted(tenant, "/g", init), { state: "succeeded" });
    await stands(tenant, await accepted(tenant, "/f"), { state: "succeeded" });
    await shows(tenant, "/queues/async:f", EMPTY);
    expect([seen.length, others.length]).toEqual([2, 1]);
  });

  test("any function can be called later by the API, by its name and by the CLI, with the right scopes", async () => {
    const tenant = await site.tenant();
    const seen = await site.serve(tenant, "f", { maxRetries: 0 }, ({ body }) =>
      body.toString() === "bad"
        ? new Response("the reason", { status: 500 })
        : new Response("x".repeat(body.length * 1000)),
    );
    expect((await tenant.call("/f?async=true")).status).toBe(200);
    const caller = await tenant.withKey({ scopes: ["invoke"], functions: ["f"] });
    const { status, body } = await caller.api("POST /functions/f/invoke?async=true", "large");
    expect(status).toBe(202);
    await stands(caller, body.id, { state: "succeeded", result: "x".repeat(4096), result_truncated: true });

    const named = await v1(caller, "POST /call/f/sub?a=1&async=true", new Blob(["bad"]));
    await stands(caller, named.body.id, { state: "failed", error: expect.stringContaining("scope read") });
    expect(seen.at(-1).url).toBe("/sub?a=1");
    for (const fields of [{ scopes: ["publish"] }, { scopes: ["read"], functions: ["other"] }])
      expect((await (await tenant.withKey(fields)).api(`GET /async/${body.id}`)).status).toBe(403);
    expect(await tenant.api("POST /functions/f/invoke?async=true&version=1")).toMatchObject(
      refusal(400, "version"),
    );
    expect((await tenant.api("POST /functions/nothing/invoke?async=true")).status).toBe(404);
    expect(await v1(tenant, "POST /queues/async:f/messages", {})).toMatchObject(refusal(422, "name must be"));

    const sless = (...args: string[]) => runSless(args, tenant.variables);
    const id = (await sless("invoke", "f", "--async", "-d", "a")).stdout.trim();
    expect(await sless("result", id, "--wait")).toEqual({
      status: 0,
      stdout: "x".repeat(1000),
      stderr: "succeeded, with 1 attempt\n",
    });
    const failed = await sless("result", named.body.id);
    expect([failed.status > 0, failed.stderr]).toEqual([true, expect.stringContaining("the reason")]);
  });

  test("a backlog holds up no other function, is refused past its limits, and waits out a suspension", async () => {
    const limits = { SLESS_MAX_QUEUE_LENGTH: "30", SLESS_MAX_MESSAGE_KB: "1", SLESS_MAX_QUEUES: "0" };
    await using strict = await site.newServer(limits).start();
    const [busy, quiet] = [await site.tenant(strict), await site.tenant(strict)];
    const gate = Promise.withResolvers<void>();
    const seen = await site.serve(busy, "slow", { async: true, maxRetries: 0 }, () => gate.promise);
    const ids: string[] = [];
    for (let answer = { status: 202, body: undefined }; answer.status === 202; ) {
      answer = await answerOf(await busy.call("/slow"));
      if (answer.status === 202) ids.push(answer.body.id);
      else expect(answer).toMatchObject(refusal(429, "SLESS_MAX_QUEUE_LENGTH"));
    }
    for (const tenant of [busy, quiet]) {
      await site.serve(tenant, "quick", { async: true });
      await stands(tenant, await accepted(tenant, "/quick"), { state: "succeeded" });
    }
    await stands(busy, ids.at(-1), { state: "waiting", attempts: 0 });
    for (const body of ["x".repeat(1025), new Blob(["x".repeat(1025)]).stream()])
      expect(await answerOf(await quiet.call("/quick", { method: "POST", body }))).toMatchObject(
        refusal(413, "1 KB (SLESS_MAX_MESSAGE_KB)"),
      );

    const tenants = (verb: string) =>
      runSless(["tenants", verb, busy.namespace, "--data-dir", strict.dataDirectory]);
    await tenants("suspend");
    gate.resolve();
    expect((await busy.call("/quick")).status).toBe(403);
    await tenants("resume");
    for (const id of ids) await stands(busy, id, { state: "succeeded", attempts: 1 });
    expect(seen).toHaveLength(ids.length);
  });

  test("its queue and its records go with the function, and not before", async () => {
    const tenant = await site.tenant();
    await site.serve(tenant, "f", { async: true }, () => new Response(null, { status: 500 }));
    const id = await accepted(tenant, "/f");
    await stands(tenant, id, { attempts: 1, state: "waiting" });
    expect(await v1(tenant, "DELETE /queues/async:f")).toMatchObject(refusal(409, "async calls of f"));
    await tenant.api("DELETE /functions/f");
    const next = await site.serve(tenant, "f", { async: true });
    await stands(tenant, await accepted(tenant, "/f", { body: "new" }), { state: "succeeded" });
    await shows(tenant, "/queues/async:f", EMPTY);
    expect(next.map(({ body }) => body.toString())).toEqual(["new"]);
    await tenant.api("DELETE /functions/f");
    await eventually(async () => expect((await v1(tenant, "GET /queues")).body).toEqual([]));
    expect((await tenant.api(`GET /async/${id}`)).status).toBe(404);
  });

  test("a dead message is reported, and two functions that report to each other do not loop", async () => {
    const tenant = await site.tenant();
    const fails = () => new Response("no", { status: 500 });
    const worker = await site.serve(tenant, "worker", { maxRetries: 0, onFailure: "alert" }, fails);
    const alert = await site.serve(tenant, "alert", { maxRetries: 0, onFailure: "worker" }, fails);
    const id = await publish(tenant, new Blob([Uint8Array.of(255)]));
    await v1(tenant, "POST /triggers", {
      name: "t",
      type: "queue",
      queue: "orders",
      function_ref: "worker",
      max_retries: 0,
    });
    // A report would be stored before the dead letter is.
    await shows(tenant, "/queues", [
      { name: "async:alert", dead: 1 },
      { name: "orders", dead: 1 },
    ]);
    expect(worker).toHaveLength(1);
    const report = {
      kind: "message",
      function: "worker",
      request_id: id,
      queue: "orders",
      trigger: "t",
      body_base64: "/w==",
    };
    expect(alert).toMatchObject([{ json: report }]);
  });
}
