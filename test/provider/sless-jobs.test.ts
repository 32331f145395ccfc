import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { scenario, workspaceFor } from "#test/scenario.ts";
import { Server, sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { NODE, resource, returning, v1 } from "./sless-hcl.ts";

const server = sharedServer();
const provider = "sless";

/** Each run calls this, which counts it. A run that is held lasts until it is released. */
function witness() {
  const held = Promise.withResolvers();
  let runs = 0;
  const listener = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch({ url }) {
      const run = ++runs;
      if (url.endsWith("/hold")) await held.promise;
      return Response.json({ run });
    },
  });
  return {
    files: returning(
      `fetch("${listener.url}" + event.act).then((answer) => event.act === "fail" ? Promise.reject(new Error("no such table")) : answer.json())`,
    ),
    release: held.resolve,
    hasSeen: (count: number, message?: string) => (terraform) => {
      expect(runs).toBe(count);
      if (message) expect(terraform.resources["sless_job.it"].job_message).toBe(message);
    },
    [Symbol.dispose]: () => void listener.stop(true),
  };
}

const job = (runId: number, act: string, ...attributes: string[]) =>
  resource("job", "it", `run_id = ${runId}`, `event_json = jsonencode({ act = "${act}" })`, ...attributes);

describeWith(["terraform"], "jobs", () => {
  test("each run id runs once, a failed run fails every apply until it is raised, and a failed build uses none up", async () => {
    const tenant = await server.tenant();
    using runs = witness();
    const failed = {
      fails: true,
      says: ["Run 2 of the job it failed", "no such table", "raise run_id to 3"],
      check: runs.hasSeen(2),
    };
    await scenario(tenant, {
      provider,
      steps: [
        { hcl: job(0, "pass", NODE), files: runs.files, says: ['"Skipped"'], check: runs.hasSeen(0) },
        { hcl: job(1, "pass", NODE), check: runs.hasSeen(1, '{"run":1}') },
        { hcl: job(2, "fail", NODE), ...failed },
        { hcl: job(2, "pass", NODE), ...failed },
        {
          hcl: job(3, "pass", NODE),
          files: returning("1 +* 2"),
          fails: true,
          says: ["SyntaxError", "run_id may stay"],
        },
        { files: runs.files, check: runs.hasSeen(3, '{"run":3}') },
        { hcl: job(1, "pass", NODE), says: ["did not run", "last run was 3"], check: runs.hasSeen(3) },
      ],
    });
  });

  test("a run that outlasts the wait is not repeated, and a replacement warns that it runs again", async () => {
    const tenant = await server.tenant();
    using runs = witness();
    const fn = resource("function", "fn", NODE);
    const calling = (runId: number, act: string, ...attributes: string[]) =>
      fn + job(runId, act, "function_ref = sless_function.fn.name", ...attributes);
    await scenario(tenant, {
      provider,
      steps: [
        {
          hcl: calling(1, "fail"),
          files: runs.files,
          fails: true,
          says: ["raise run_id to 2", "tainted"],
          check: runs.hasSeen(1),
        },
        {
          hcl: calling(1, "pass"),
          says: ["must be replaced", "has been run before"],
          check: runs.hasSeen(2, '{"run":2}'),
        },
        {
          hcl: calling(2, "hold", "wait_timeout_sec = 1"),
          fails: true,
          says: ["after 1s", "Raise wait_timeout_sec"],
        },
        {
          hcl: calling(2, "hold"),
          async before() {
            runs.release();
            await v1(tenant, "GET /jobs/it?wait=30");
          },
          check: runs.hasSeen(3, '{"run":3}'),
        },
        {
          hcl: fn + job(2, "pass", NODE),
          actions: { "sless_job.it": "delete,create" },
          says: ["has been run before"],
          check: runs.hasSeen(4),
        },
        { hcl: calling(0, "pass"), actions: { "sless_job.it": "delete,create" }, check: runs.hasSeen(4) },
      ],
    });
  });

  test("neither Ctrl-C nor a crash of the server repeats a run", async () => {
    await using crashing = await new Server().start();
    const tenant = await crashing.tenant();
    const terraform = workspaceFor(tenant, "terraform", provider);
    using runs = witness();
    terraform.write({ "main.tf": job(0, "hold", NODE, "timeout_sec = 200"), ...runs.files });
    await terraform.apply();

    terraform.write({ "main.tf": job(1, "hold", NODE, "timeout_sec = 200") });
    const interrupted = terraform.start("apply", "-auto-approve");
    await eventually(() => runs.hasSeen(1)(terraform));
    process.kill(interrupted.pid, "SIGINT");
    expect((await interrupted.finished).output).toContain("Interrupted before it finished");

    // The changed event shows that the second apply has written, and is waiting.
    terraform.write({ "main.tf": job(1, "pass", NODE, "timeout_sec = 200") });
    const waiting = terraform.fail("apply", "-auto-approve");
    await eventually(async () => expect((await v1(tenant, "GET /jobs/it")).event_json).toContain("pass"));
    await crashing.stop("SIGKILL");
    await crashing.start();
    expect(await waiting).toMatch(/cut off by a restart.*raise run_id to 2/);
    runs.hasSeen(1)(terraform);
  });
});
