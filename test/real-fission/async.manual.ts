// Async calls on a cluster with Fission. docs/compatibility.md has the settings.
import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { accepted, TRACE } from "../queue/site.ts";
import { sharedService } from "./service.ts";

const service = sharedService();

const HOOK = `module.exports = async (req, res) => {
  const body = Buffer.concat(await req.toArray());
  const attempt = Number(req.headers["x-sless-attempt"]);
  console.log("attempt", attempt);
  if (attempt < 3 || body.length === 0) throw new Error("The warehouse is busy.");
  res.end([req.url, body.toString("hex"), req.headers.traceparent].join(" "));
};`;

test("an async call fails twice and then succeeds, and one that never does is reported", async () => {
  const tenant = await service.signUp();
  await tenant.deploy("alert", {
    "index.js": "module.exports = ({ request }) => console.log(request.body.cause);",
  });
  await tenant.deploy("hook", { "index.js": HOOK }, { async: true, maxRetries: 2, onFailure: "alert" });
  const id = await eventually(() =>
    accepted(tenant, "/hook?a=1", { headers: TRACE, body: Uint8Array.of(0, 255) }),
  );
  await accepted(tenant, "/hook");
  const shows = (route: string, expected: object) =>
    eventually(async () => expect((await tenant.api(`GET ${route}`)).body).toMatchObject(expected), 120_000);

  // Fission's router adds a span of its own to the trace.
  const trace = TRACE.traceparent.slice(0, 35);
  await shows(`/async/${id}`, {
    state: "succeeded",
    attempts: 3,
    result: expect.stringContaining(`/?a=1 00ff ${trace}`),
  });
  await shows(`/functions/hook/logs?request_id=${id}&q=attempt`, {
    items: [1, 2, 3].map((n) => ({ line: `attempt ${n}` })),
  });
  await shows("/functions/alert/logs", { items: [{ line: "Error: The warehouse is busy." }] });
});
