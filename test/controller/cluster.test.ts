// The operator on a real etcd, kube-apiserver and PostgreSQL, with the chart's CRDs and RBAC. There is no Fission
// here: the local engine runs Fission's objects, behind a stand-in for its router and its storage.
import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { $ } from "bun";
import { FINALIZER, SlessFunctions, SlessServices, Triggers } from "#controller/objects.ts";
import { Leases, Namespaces, ResourceQuotas } from "#store/core-kinds.ts";
import { RoleBindings } from "#tenants/provisioning/access.ts";
import { chartCrds } from "#test/chart.ts";
import { controlPlaneTools } from "#test/control-plane.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { postgresTools } from "#test/postgres.ts";
import { describeWith } from "#test/tools.ts";
import { handling, V1 } from "#test/v1.ts";
import { metricsSuite } from "../monitoring/metrics.suite.ts";
import { backgroundSuite } from "./background.suite.ts";
import { driverSuite } from "./driver.suite.ts";
import { startGate } from "./gate.ts";
import { ClusterInstallation } from "./installation.ts";
import { schedulesSuite } from "./schedules.suite.ts";

describeWith(
  [...controlPlaneTools, ...postgresTools, "helm", "kubectl", "python3", "promtool"],
  "the operator on Kubernetes",
  () => {
    const installation = new ClusterInstallation();
    const { plane, cluster } = installation;
    const signUp = async () => V1.of(await installation.newTenant());
    const home = scratchDirectory();

    /** Answers with what it prints, a refusal included. */
    async function kubectl({ namespace }, args: string, input?: object) {
      const flags = ["--kubeconfig", plane.kubeconfigPath, "--cache-dir", home, "--namespace", namespace];
      const manifest = Buffer.from(`${JSON.stringify(input ?? {})}\n`);
      const { stdout, stderr } = await $`kubectl ${flags} ${args.split(" ")} < ${manifest}`.nothrow().quiet();
      return `${stdout}${stderr}`;
    }
    const apply = (tenant, kind: string, name: string, spec: object) =>
      kubectl(tenant, "apply --filename -", {
        apiVersion: "sless.io/v1alpha1",
        kind,
        metadata: { name },
        spec,
      });

    async function doctor() {
      const { findings } = JSON.parse((await installation.sless("doctor", "--json")).stdout);
      return Object.fromEntries(
        findings.map(({ check, status, message }) => [check, `${status}: ${message}`]),
      );
    }

    metricsSuite(installation);
    driverSuite(installation);
    schedulesSuite(installation);
    backgroundSuite(() => installation.newTenant());

    test("with no broker, queues and async calls name the setting, and on_failure is still called", async () => {
      const v1 = await signUp();
      const { tenant } = v1;
      await Promise.all([
        v1.apply("/functions/alert", { runtime: "nodejs" }, handling("console.log(event.kind, event.job)")),
        v1.apply("/functions/f", { runtime: "nodejs", on_failure: "alert" }, handling("event.no.such")),
      ]);
      for (const answer of [
        await v1.send("POST /queues/orders/messages", {}),
        await v1.send("PATCH /functions/f", { async: true }),
        await tenant.api("PATCH /functions/f", { async: true }),
        await tenant.api("POST /functions/f/invoke?async=true"),
      ])
        expect(answer.body.error).toContain("SLESS_RABBITMQ_URL");

      await v1.send("POST /jobs", { name: "once", function_ref: "f", run_id: 1 });
      await eventually(async () =>
        expect(JSON.stringify(await tenant.api("GET /functions/alert/logs"))).toContain("job once"),
      );
    });

    test("objects applied with kubectl run, and show their columns, their generation and their events", async () => {
      const v1 = await signUp();
      const { tenant } = v1;
      // Too large for a Package, so it goes through Fission's storage.
      const ballast = randomBytes(400_000).toString("base64");
      await v1.apply(
        "/functions/f",
        { runtime: "nodejs" },
        { ...handling("process.env.WORD ?? event"), ballast },
      );
      const { archive } = (await plane.store.get(SlessFunctions, tenant.key("f"))).spec;
      const service = (WORD: string) =>
        apply(tenant, "Service", "s", { runtime: "nodejs", archive, env: { WORD } });

      const waitForReady = (objects: string, timeout = "60s") =>
        kubectl(tenant, `wait --for=condition=Ready --timeout=${timeout} ${objects}`);

      await service("one");
      await apply(tenant, "Trigger", "web", { type: "http", functionRef: "f" });
      await apply(tenant, "FunctionJob", "j", { functionRef: "f", runId: 1, eventJson: "[1]" });
      const all = [
        "function.sless.io/f",
        "service.sless.io/s",
        "trigger.sless.io/web",
        "functionjob.sless.io/j",
      ];
      expect(await waitForReady(all.join(" "))).toBe(all.map((it) => `${it} condition met\n`).join(""));
      expect((await v1.send("GET /jobs/j")).body).toMatchObject({ phase: "Succeeded", job_message: "[1]" });
      expect([await tenant.text("/s"), await tenant.text("/f")]).toEqual(['"one"', "{}"]);

      // The status is a subresource, so this changes nothing.
      const patch = 'patch services.sless.io/s --type=merge --patch={"status":{"phase":"Failed"}}';
      expect(await kubectl(tenant, patch)).toContain("no change");
      await service("two");
      await v1.settled("/services/s");
      expect(await plane.store.get(SlessServices, tenant.key("s"))).toMatchObject({
        metadata: { generation: 2, finalizers: [FINALIZER] },
        spec: { replicas: 1, memoryMb: 128 },
        status: { observedGeneration: 2, phase: "Ready" },
      });
      expect(await tenant.text("/s")).toBe('"two"');

      const table = await kubectl(tenant, "get sless");
      expect(table).toMatch(/RUNTIME +REPLICAS +PHASE +AGE\nfunction\S+ +nodejs +1 +Ready/);
      expect(table).toMatch(new RegExp(`URL +AGE\nservice\\S+ +nodejs +1 +Ready +${installation.url}/fn/`));
      expect(table).toMatch(/TYPE +FUNCTION +ACTIVE +LAST SCHEDULE +AGE\ntrigger\S+ +http +f +true/);
      expect(table).toMatch(/RUN +PHASE +COMPLETED +AGE\nfunctionjob\S+ +1 +Succeeded +\d/);
      await eventually(async () =>
        expect(await kubectl(tenant, "describe services.sless.io/s")).toMatch(
          /Ready .*sless-operator +Generation 2 is serving/,
        ),
      );
      await eventually(async () => {
        const { status } = await plane.store.get(ResourceQuotas, tenant.key("user-quota"));
        expect(status.used["count/functions.fission.io"]).toBe("2");
      });

      // Only the API keeps names apart beforehand.
      await apply(tenant, "Service", "f", { runtime: "nodejs", archive, env: { WORD: "rival" } });
      expect(await v1.settled("/services/f")).toMatchObject({
        phase: "Failed",
        message: expect.stringContaining("Function"),
      });
      expect(await waitForReady("service.sless.io/f", "1s")).toContain("timed out waiting for the condition");
      await kubectl(tenant, "delete services.sless.io/f");
      expect(await tenant.text("/f")).toBe("{}");

      await kubectl(tenant, "delete sless --all");
      expect(await installation.leftovers(tenant)).toEqual(["configmaps/sless-platform-uploads"]);
    });

    test("what the API would refuse is refused by Kubernetes, or reported in the status", async () => {
      const v1 = await signUp();
      const { tenant } = v1;
      expect(await apply(tenant, "Function", "f", { runtime: "cobol" })).toContain("Unsupported value");
      for (const name of ["a.b", "f".repeat(51)])
        expect(await apply(tenant, "Function", name, { runtime: "nodejs" })).toContain("metadata.name");

      await apply(tenant, "Function", "f", { runtime: "nodejs", archive: { key: "none.zip", hash: "" } });
      await apply(tenant, "FunctionJob", "j", { runId: 1 });
      expect(await v1.settled("/functions/f")).toMatchObject({
        phase: "Failed",
        message: expect.stringContaining("none.zip"),
      });
      expect(await v1.settled("/jobs/j")).toMatchObject({
        phase: "Failed",
        job_message: expect.stringContaining("neither"),
      });
      await eventually(async () =>
        expect(await kubectl(tenant, "get events")).toMatch(/Warning +Failed +function\/f/),
      );
      for (const route of ["GET", "PUT", "DELETE"].flatMap((method) =>
        ["A%20b", "a%2Fb", "a%25"].map((name) => `${method} /functions/${name}`),
      ))
        expect([route, (await v1.send(route, route.startsWith("PUT") ? {} : undefined)).status]).toEqual([
          route,
          404,
        ]);
    });

    test("the operator's rights end at tenants' namespaces, and only it writes a status", async () => {
      const { namespace } = (await signUp()).tenant;
      const rights = [
        ["sless-operator", "update functions.sless.io/status", namespace, true],
        ["sless", "update functions.sless.io/status", namespace, false],
        ["sless-operator", "get secrets", "sless", false],
        ["sless-operator", "list secrets", undefined, false],
        ["sless-operator", "create rolebindings.rbac.authorization.k8s.io", namespace, false],
        ["sless-operator", "delete namespaces", undefined, false],
      ];
      for (const [account, action, where, isAllowed] of rights)
        expect([account, action, await cluster.may(`sless/${account}`, action, where)]).toEqual([
          account,
          action,
          isAllowed,
        ]);
    });

    test("deleting a tenant leaves no terminating namespace, and no upload", async () => {
      const v1 = await signUp();
      const { tenant } = v1;
      await v1.publish("f", handling("1"), { secret_env_vars: { A: "1" } });
      expect(await installation.sless("tenants", "delete", tenant.namespace, "--yes")).toMatchObject({
        status: 0,
      });
      const key = { namespace: "", name: tenant.namespace };
      await eventually(async () => expect(await plane.store.get(Namespaces, key)).toBeUndefined(), 60_000);
      expect(await installation.leftovers(tenant)).toEqual([]);
    });

    test("a deploy outlasts an outage of Fission's webhook, with no second build", async () => {
      await using gate = startGate();
      gate.open();
      const v1 = await signUp();
      {
        await using _outage = await installation.webhookOutage(v1.tenant);
        await v1.send(
          "POST /functions",
          { name: "f", runtime: "nodejs" },
          { ...handling("1"), ...gate.manifest("build") },
        );
        await eventually(async () =>
          expect((await v1.send("GET /functions/f")).body.message).toContain("Will try again"),
        );
      }
      expect(await v1.settled("/functions/f")).toMatchObject({ phase: "Ready", message: null });
      expect(gate.arrivals).toEqual(["build"]);
    });

    test("when the leader is killed, the other finishes its build and reports its run, and repeats neither", async () => {
      await using gate = startGate();
      const v1 = await signUp();
      const { tenant } = v1;
      await v1.publish("done", handling("1"));
      await v1.send(
        "POST /jobs",
        { name: "j", runtime: "nodejs", run_id: 1, timeout_sec: 120 },
        gate.handler("run"),
      );
      await v1.send(
        "POST /services",
        { name: "slow", runtime: "nodejs" },
        { ...handling("2"), ...gate.manifest("build") },
      );
      await eventually(() => expect(gate.arrivals.toSorted()).toEqual(["build", "run"]), 60_000);

      await installation.killLeader();
      expect(await tenant.text("/done")).toBe("1");
      expect(await v1.settled("/jobs/j")).toMatchObject({
        phase: "Failed",
        job_message: expect.stringContaining("cut off"),
      });
      gate.open();
      expect(await v1.settled("/services/slow")).toMatchObject({ phase: "Ready" });
      expect([await tenant.text("/slow"), gate.arrivals.toSorted()]).toEqual(["2", ["build", "run"]]);

      expect(await v1.apply("/jobs/j", { run_id: 2 })).toMatchObject({ phase: "Succeeded" });
      expect(gate.arrivals.toSorted()).toEqual(["build", "run", "run"]);
      expect(installation.operators[0].log).not.toMatch(/forbidden/i);
    });

    test("doctor finds an operator without its Lease or its rights, and CRDs of another release", async () => {
      const { tenant } = await signUp();
      const isOk = expect.stringMatching(/^ok/);
      expect(await doctor()).toMatchObject({ crds: isOk, operator: isOk, "operator-rbac": isOk });

      await installation.killLeader();
      const lease = await plane.store.get(Leases, { namespace: "sless", name: "sless-operator" });
      await plane.store.update(Leases, {
        ...lease,
        spec: { ...lease.spec, renewTime: "2020-01-01T00:00:00.000000Z" },
      });
      await plane.store.delete(RoleBindings, tenant.key("sless-tenant-operator"));
      const older = chartCrds().find(({ spec }) => spec.names.plural === Triggers.plural);
      delete older.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.queue;
      await plane.apply([older]);
      expect(await doctor()).toMatchObject({
        crds: expect.stringMatching(/^failure.*triggers\.sless\.io/),
        operator: expect.stringMatching(/^failure: No operator holds the Lease/),
        "operator-rbac": expect.stringContaining(
          `may not update functions.sless.io/status in ${tenant.namespace}`,
        ),
      });
    });
  },
);
