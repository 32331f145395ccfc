import { beforeAll, expect, test } from "bun:test";
import { controlPlaneTools } from "#test/control-plane.ts";
import { eventually } from "#test/eventually.ts";
import { postgresTools } from "#test/postgres.ts";
import { describeWith } from "#test/tools.ts";
import { ClusterInstallation } from "../controller/installation.ts";
import { isFull, report } from "./form.ts";
import { whileAnswering } from "./neighbour.ts";
import { ABSENT, deploy, type Subject, subjectsOf } from "./subject.ts";

/** The full form's is longer than a Lease, so the operator loses its lead. */
const OUTAGE_MS = isFull ? 30_000 : 0;

describeWith(
  [...controlPlaneTools, ...postgresTools, "helm"],
  "on a cluster, deployed functions answer",
  () => {
    const installation = new ClusterInstallation();
    let subjects: Subject[];
    beforeAll(async () => {
      subjects = await subjectsOf(await installation.newTenant());
      await Promise.all(subjects.map((subject) => deploy(subject, ABSENT, 1)));
      // The gateway hears of them from a watch.
      for (const subject of subjects) await eventually(async () => expect(await subject.answering()).toBe(1));
    });

    const unavailable = (cause: string) => ({
      status: 503,
      body: { code: "unavailable", error: expect.stringContaining(cause) },
    });

    test("while PostgreSQL is away, and every call is counted once it is back", async () => {
      const { postgres } = installation;
      const { tenant } = subjects[0];
      const [other] = await subjectsOf(await installation.newTenant());
      const calls = await whileAnswering(subjects, 1, async () => {
        await postgres.halt();
        expect(await tenant.api("GET /functions/by-console/logs")).toMatchObject(
          unavailable("history database"),
        );
        await deploy(other, ABSENT, 1);
        await Bun.sleep(OUTAGE_MS);
        await postgres.resume();
      });
      const all = calls + subjects.length;
      await eventually(async () => expect((await tenant.api("GET /usage")).body.calls).toBe(all));
      report("PostgreSQL away", { calls });
    });

    test("while the API server is away, and can be changed once it is back", async () => {
      const { plane } = installation;
      const calls = await whileAnswering(subjects, 1, async () => {
        await plane.haltApiServer();
        for (const refusal of await Promise.all(subjects.map((subject) => subject.update(2))))
          expect(refusal).toMatchObject(unavailable("Cannot reach"));
        await Bun.sleep(OUTAGE_MS);
        await plane.resumeApiServer();
      });
      await Promise.all(subjects.map((subject) => deploy(subject, 1, 3)));
      for (const subject of subjects) await eventually(async () => expect(await subject.answering()).toBe(3));
      report("API server away", { calls });
    });
  },
);
