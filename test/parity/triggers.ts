// Each kind of trigger and job. A row names a function, sees it called, and removes what it made.
import { expect } from "bun:test";
import { HttpTriggers, TimeTriggers } from "#backends/fission/objects/kinds.ts";
import type { Kind } from "#store/store.ts";
import { V1 } from "#test/v1.ts";
import { type Subject, soon } from "./subject.ts";

async function slessObject({ tenant, name: function_ref }: Subject, path: string, fields: object) {
  const v1 = await V1.of(tenant);
  const view = await v1.apply(path, { function_ref, ...fields });
  return { v1, view, [Symbol.asyncDispose]: async () => void (await v1.send(`DELETE ${path}`)) };
}

async function fissionObject({ tenant, name }: Subject, kind: Kind, spec: object) {
  const metadata = tenant.key(`${name}-fission`);
  await tenant.store.create(kind, { metadata, spec: { ...spec, functionref: { type: "name", name } } });
  return {
    name: metadata.name,
    [Symbol.asyncDispose]: async () => void (await tenant.store.delete(kind, metadata)),
  };
}

async function expectPrivateRoute(subject: Subject, path: string) {
  await subject.expectToAnswer(path);
  await soon(async () => expect((await subject.tenant.call(path)).status).toBe(401));
}

export const triggerRows: Record<string, (subject: Subject) => Promise<void>> = {
  async "http trigger"(subject) {
    await using _ = await slessObject(subject, `/triggers/${subject.name}-http`, { type: "http" });
    await expectPrivateRoute(subject, `/${subject.name}`);
  },

  async "cron trigger"(subject) {
    const name = `${subject.name}-cron`;
    await using _ = await slessObject(subject, `/triggers/${name}`, { type: "cron", schedule: "@every 1s" });
    await subject.expectCalled({ trigger: "timer", trigger_name: name });
  },

  async "queue trigger"(subject) {
    const name = `${subject.name}-queue`;
    await using trigger = await slessObject(subject, `/triggers/${name}`, { type: "queue", queue: name });
    await soon(async () =>
      expect((await trigger.v1.send(`POST /queues/${name}/messages`, {})).status).toBe(202),
    );
    await subject.expectCalled({ trigger_name: name });
  },

  async job(subject) {
    await using job = await slessObject(subject, `/jobs/${subject.name}-job`, { run_id: 1 });
    expect(job.view).toMatchObject({ phase: "Succeeded", job_message: JSON.stringify(subject.report) });
  },

  async HTTPTrigger(subject) {
    const relativeurl = `/fission/${subject.name}`;
    await using _ = await fissionObject(subject, HttpTriggers, { relativeurl, methods: ["GET"] });
    await expectPrivateRoute(subject, relativeurl);
  },

  async TimeTrigger(subject) {
    await using trigger = await fissionObject(subject, TimeTriggers, { cron: "@every 1s" });
    await subject.expectCalled({ trigger: "timer", trigger_name: trigger.name });
  },
};
