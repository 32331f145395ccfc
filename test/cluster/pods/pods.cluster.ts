// The pods driver, installed by the chart, with real pods, S3, RabbitMQ and a registry that wants a password.

import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { Autoscalers, inRole, Jobs, TENANT } from "#backends/pods/kinds.ts";
import { languages } from "#languages/index.ts";
import { Deployments, Ingresses, ResourceQuotas, Secrets } from "#store/core-kinds.ts";
import { Events, Pods } from "#store/pods.ts";
import { eventually } from "#test/eventually.ts";
import { postgresTools } from "#test/postgres.ts";
import { RabbitMq, rabbitMqTools } from "#test/rabbitmq.ts";
import { keepCalling, type Tenant } from "#test/server.ts";
import { helloScenario } from "#test/sless-hello.ts";
import { describeWith } from "#test/tools.ts";
import { handling, V1 } from "#test/v1.ts";
import { sharedBrowser } from "../../browser/browser.ts";
import { lifeCycleSuite } from "../../browser/life-cycle.suite.ts";
import { backgroundSuite } from "../../controller/background.suite.ts";
import { driverSuite } from "../../controller/driver.suite.ts";
import { httpSuite } from "../../front-door/http.suite.ts";
import { webSocketsSuite } from "../../front-door/websockets.suite.ts";
import { logsSuite } from "../../logs/cluster.suite.ts";
import { paritySuite } from "../../parity/parity.suite.ts";
import { NODE_SERVER } from "../../servers/code.ts";
import { checkCalls, ODD_TEXT } from "../../servers/servers.suite.ts";
import { failedCodeSuite } from "../../shipping/failed-code.suite.ts";
import { CALLER, change, versionsSuite } from "../../shipping/versions.suite.ts";
import { appsSuite } from "../../styles/apps.suite.ts";
import { slessApi } from "../../styles/doors.ts";
import { handlersSuite } from "../../styles/handlers.suite.ts";
import { doctorSuite } from "../doctor.suite.ts";
import { kubectl, untilSuccess } from "../harness/kubectl.ts";
import { describeInCluster } from "../harness/suite.ts";
import { listed } from "./api.ts";
import { buildsSuite } from "./builds.suite.ts";
import { imagesSuite } from "./images.suite.ts";
import { PRIVATE_REGISTRY, passwords } from "./images.ts";
import { IDLE_SEC, install, scraped } from "./installation.ts";
import { languagesSuite } from "./languages.suite.ts";
import { shippingSuite } from "./shipping.suite.ts";

const asleep = ({ namespace }: Tenant) =>
  untilSuccess(async () => expect(await listed(Pods, namespace, inRole("serve"))).toEqual([]));

const builds = async () =>
  (await listed(Events, "sless-builds"))
    .filter(({ reason }) => reason === "SuccessfulCreate")
    .reduce((sum, { count }) => sum + count, 0);

/** It writes down all that it can read of the places where credentials would be. */
const SNOOP = `sleep 8
{ env; cat /proc/*/environ /proc/mounts; find /login /secrets /run /var/run /root /home /tmp -type f -size -20k -exec cat {} +; } >seen 2>/dev/null
echo "uid $(id -u)" >>seen`;

function podsDriver() {
  const broker = new RabbitMq();
  let installation: Awaited<ReturnType<typeof install>>;
  const signUp = async () => V1.of(await installation.newTenant());
  const tenants = {
    newTenant: () => installation.newTenant(),
    leftovers: (tenant: Tenant) => installation.leftovers(tenant),
  };
  // A hook inside a concurrent group would keep it from running beside the next one.
  const open = sharedBrowser();

  beforeAll(async () => {
    installation = await install({
      brokerUrl: broker.start().then(() => broker.url),
      languages: languages.map(({ name }) => name),
    });
  }, 600_000);
  afterAll(async () => {
    await installation?.[Symbol.asyncDispose]();
    await broker.stop();
  });

  // It comes first, since later tests break tenants on purpose.
  doctorSuite(() => installation.newTenant());

  // Most of each test is waiting for Kubernetes, so they run side by side.
  describe.concurrent("side by side", () => {
    driverSuite(tenants);

    logsSuite(() => installation.newTenant());
    backgroundSuite(() => installation.newTenant());

    test("a job's lines have the id of its run", async () => {
      const v1 = await signUp();
      await v1.publish("f", handling('console.error("ran")'));
      const job = await v1.apply("/jobs/j", { function_ref: "f", run_id: 1 });
      expect(job).toMatchObject({ phase: "Succeeded" });
      await untilSuccess(async () => {
        const [{ request_id }] = (await v1.tenant.api("GET /functions/f/invocations")).body.items;
        expect((await v1.tenant.api("GET /functions/f/logs")).body.items).toMatchObject([
          { line: "ran", stream: "stderr", request_id, version: 1 },
        ]);
      });
    }, 600_000);

    test("a server is a function, which takes calls and jobs", async () => {
      const v1 = await signUp();
      const fields = { runtime: "nodejs", start_command: "node server.js", env_vars: { ODD: ODD_TEXT } };
      const { url, message } = await v1.apply("/services/web", fields, NODE_SERVER);
      expect(message).toBeNull();
      await checkCalls(url);
      const [job, red] = await Promise.all([
        v1.apply("/jobs/j", { function_ref: "web", event_json: "[1]", run_id: 1 }),
        v1.apply("/functions/red", { ...fields, start_command: "echo oops; exit 4" }, NODE_SERVER),
      ]);
      expect([job.phase, JSON.parse(job.job_message).body]).toEqual(["Succeeded", "[1]"]);
      expect(red.message).toEndWith("exit code 4. Its last output:\noops");
    }, 600_000);

    test("examples/sless-hello", async () => {
      const tenant = await installation.newTenant();
      await helloScenario({ endpoint: tenant.server.url, token: tenant.token, schedule: "@every 5s" });
      await untilSuccess(async () => expect(await installation.leftovers(tenant)).toEqual([]));
    }, 600_000);

    test("a Python function has its dependency, and takes messages from a queue", async () => {
      const v1 = await signUp();
      const handler =
        'import inflection\ndef handle(event):\n    print(inflection.pluralize(event["word"]))\n';
      await v1.publish(
        "f",
        { "handler.py": handler, "requirements.txt": "inflection==0.5.1\n" },
        { runtime: "python", on_failure: "sender" },
      );
      await v1.apply("/triggers/q", { type: "queue", function_ref: "f", queue: "words", max_retries: 0 });
      const { id } = (await v1.send("POST /queues/words/messages", { word: "octopus" })).body;
      await untilSuccess(async () =>
        expect((await v1.tenant.api("GET /functions/f/logs")).body.items).toMatchObject([
          { line: "octopi", request_id: id, version: 1 },
        ]),
      );

      const sender = { name: "sender", language: "nodejs", code: CALLER, can_invoke: [] };
      await change(v1.tenant, "POST /functions", sender);
      expect(await v1.tenant.text("/sender?queue=words")).toStartWith("202 ");
      // The operator stores the report of a dead letter, and a server makes the call.
      await v1.send("POST /queues/words/messages", {});
      await untilSuccess(async () =>
        expect((await v1.tenant.api("GET /functions/sender/invocations")).body.items).toContainEqual(
          expect.objectContaining({ trigger: "async", trigger_name: "on_failure of f" }),
        ),
      );

      const find = ["sless", "tenants", "find", v1.tenant.namespace, "--json"];
      const found = await kubectl("--namespace", "sless", "exec", "deployment/sless-server", "--", ...find);
      expect(JSON.parse(found)).toMatchObject([{ functions: ["f", "sender"] }]);
    });

    test("a build has its command, its variables and its dev dependencies, and the function no variable", async () => {
      const v1 = await signUp();
      const code = {
        ...handling('[require("fs").readFileSync("made", "utf8").trim(), process.env.TOKEN ?? null]'),
        "package.json": JSON.stringify({
          devDependencies: { "is-number": "7.0.0" },
          scripts: { prepare: "node -e \"require('is-number')\"" },
        }),
      };
      const build_command = 'printf %s "$TOKEN" | wc -c > made';
      await v1.publish("f", code, { build_command, build_env_vars: { TOKEN: "s3cret" } });
      expect(await v1.tenant.text("/f")).toBe('["6",null]');
      await v1.apply("/functions/f", { build_env_vars: { TOKEN: "another" } });
      expect(await v1.tenant.text("/f")).toBe('["7",null]');
      expect(await listed(Secrets, "sless-builds", { [TENANT]: v1.tenant.namespace })).toEqual([]);
    }, 600_000);

    test("a function sleeps, wakes behind either server, is updated under load, and scales with it", async () => {
      const v1 = await signUp();
      const { tenant } = v1;
      const code = (word: string) =>
        handling(`await new Promise((done) => setTimeout(done, event.wait)), "${word}"`);
      await v1.publish("f", code("one"), { timeout_sec: 60 });
      expect(JSON.stringify(await listed(Ingresses, "sless"))).toContain(
        `"path":"/fn/${tenant.namespace}/f"`,
      );

      const servers = await listed(Pods, "sless", { "app.kubernetes.io/component": "server" });
      const callAt = ({ status }, wait = 0) =>
        fetch(`http://${status.podIP}:8090/fn/${tenant.namespace}/f/health`, {
          method: "POST",
          body: JSON.stringify({ wait }),
        });
      const answers = (calls: Promise<Response>[]) =>
        Promise.all(calls.map(async (call) => (await call).json()));
      await asleep(tenant);
      expect(await answers([...servers, ...servers].map((server) => callAt(server)))).toEqual(
        Array(4).fill("one"),
      );

      const [pod] = await listed(Pods, tenant.namespace, inRole("serve"));
      expect(await answers([callAt(servers[0], IDLE_SEC * 1500)])).toEqual(["one"]);
      const [same] = await listed(Pods, tenant.namespace, inRole("serve"));
      expect([same.metadata.uid, same.metadata.deletionTimestamp]).toEqual([pod.metadata.uid, undefined]);
      expect(pod.spec).toMatchObject({
        automountServiceAccountToken: false,
        containers: [
          { image: expect.stringContaining("@sha256:"), resources: { limits: { memory: "128Mi" } } },
        ],
      });

      const stray = await fetch(`http://${pod.status.podIP}:8080/`, {
        headers: { "x-sless-call": "another/f" },
      });
      expect(stray.status).toBe(421);

      const stop = keepCalling(() => tenant.call("/f"));
      await v1.apply("/functions/f", {}, code("two"));
      expect(await tenant.text("/f")).toBe('"two"');
      expect(await stop()).toEqual(['200 "one"', '200 "two"']);
      await asleep(tenant);
      expect(await answers([callAt(servers[1])])).toEqual(["two"]);
      await eventually(async () =>
        expect((await v1.invocations("/functions/f"))[0]).toMatchObject({ cold_start: true }),
      );

      // Calls that find no room add pods, and those go again while a lighter load goes on.
      await v1.apply("/functions/f", { replicas: 3, max_concurrency: 1 });
      expect(await listed(Autoscalers, tenant.namespace)).toMatchObject([{ spec: { maxReplicas: 3 } }]);
      const hasPods = (replicas: number) =>
        untilSuccess(async () =>
          expect(await listed(Deployments, tenant.namespace)).toMatchObject([
            { spec: { replicas }, status: { readyReplicas: replicas } },
          ]),
        );
      const stopLight = keepCalling(() => callAt(servers[0], 300), 1);
      const stopHeavy = keepCalling(() => callAt(servers[0], 300), 3);
      await hasPods(3);
      expect(await stopHeavy()).toEqual(['200 "two"']);
      await hasPods(2);
      expect(await stopLight()).toEqual(['200 "two"']);
    }, 600_000);

    test("the owner is told of a timeout, of running out of memory, of a crash loop and of a full quota", async () => {
      const v1 = await signUp();
      const { namespace } = v1.tenant;
      const handler = `exports.handle = ({ how }) => {
        if (how === "hang") return new Promise(() => {});
        if (how === "exit") process.exit(3);
        for (const kept = []; how === "eat"; ) kept.push(Buffer.alloc(1 << 22, 1));
      };`;
      await v1.publish("f", { "handler.js": handler }, { memory_mb: 64, timeout_sec: 5 });
      const causeOf = async (how: string) =>
        (await v1.tenant.api("POST /functions/f/invoke", { how })).body.error;
      const tells = (how: string, cause: string) =>
        untilSuccess(async () => expect(await causeOf(how)).toContain(cause));
      await tells("hang", "timeout of 5s");
      await tells("eat", "OOMKilled");
      await tells("exit", "CrashLoopBackOff");

      await kubectl("create", "quota", "none", "--hard=pods=0", "--namespace", namespace);
      await untilSuccess(async () =>
        expect((await listed(ResourceQuotas, namespace))[0].status.hard).toEqual({ pods: "0" }),
      );
      await kubectl("delete", "pods", "--all", "--namespace", namespace, "--wait=false");
      await tells("", "exceeded quota");
      expect((await v1.apply("/functions/f", { env_vars: { A: "1" } })).message).toContain("exceeded quota");
    }, 600_000);
  });

  test("builds past a tenant's share wait and say so, and each pod has a limit on disk", async () => {
    const { tenant } = await signUp();
    const names = ["a", "b", "c"];
    const fields = { language: "nodejs", code: "module.exports = () => 1;" };
    for (const name of names)
      await tenant.api("POST /functions", { name, ...fields, build_command: `sleep 600 # ${name}` });
    const waiting = async () =>
      (await tenant.api("GET /functions")).body.filter((fn) => fn.build_wait).map((fn) => fn.name);
    const jobs = () => listed(Jobs, "sless-builds", { [TENANT]: tenant.namespace });
    await untilSuccess(async () => expect([(await jobs()).length, (await waiting()).length]).toEqual([2, 1]));
    expect(Math.max(...(await scraped("sless_builds_waiting")))).toBe(1);
    const { initContainers } = (await jobs())[0].spec.template.spec;
    expect(initContainers[0].resources.limits["ephemeral-storage"]).toBe("6Gi");

    const [last] = await waiting();
    for (const name of names.filter((name) => name !== last)) await tenant.api(`DELETE /functions/${name}`);
    await untilSuccess(async () => expect(await waiting()).toEqual([]));
    await tenant.api(`DELETE /functions/${last}`);
    await untilSuccess(async () => expect(await jobs()).toEqual([]));
  });

  test("a build outlives the operators, finds no credentials, and is never made twice", async () => {
    const v1 = await signUp();
    const code = {
      ...handling(
        '{ isNumber: require("is-number")("5"), seen: require("fs").readFileSync("seen", "latin1") }',
      ),
      "package.json": JSON.stringify({
        dependencies: { "is-number": "7.0.0" },
        scripts: { install: "sh snoop.sh" },
      }),
      "snoop.sh": SNOOP,
    };
    const before = await builds();
    await v1.send("POST /services", { name: "s", runtime: "nodejs" }, code);
    await untilSuccess(async () => expect(await builds()).toBe(before + 1));
    await kubectl("delete", "pods", "--namespace=sless", "--selector=app.kubernetes.io/component=operator");
    const { phase, message, image_ref } = await v1.settled("/services/s");
    expect([phase, message]).toEqual(["Ready", null]);
    expect(image_ref).toStartWith(`${PRIVATE_REGISTRY}/${v1.tenant.namespace}@sha256:`);

    const { isNumber, seen } = await (await v1.tenant.call("/s")).json();
    expect([isNumber, seen]).toEqual([true, expect.stringContaining("uid 65532")]);
    const logins = Object.entries(passwords).flatMap(([name, password]) => [
      password,
      btoa(`${name}:${password}`),
    ]);
    for (const credential of [...logins, "serviceaccount", "eyJhbGci", "auths"])
      expect(seen).not.toContain(credential);

    const twin = await v1.apply("/functions/twin", { runtime: "nodejs", env_vars: { A: "1" } }, code);
    expect([twin.image_ref, await builds()]).toEqual([image_ref, before + 1]);
    expect(await listed(Jobs, "sless-builds", { [TENANT]: v1.tenant.namespace })).toEqual([]);
    const late = await v1.apply("/functions/twin", { build_timeout_sec: 2 }, { ...code, other: "" });
    expect(late).toMatchObject({ phase: "Failed", message: expect.stringContaining("2s"), image_ref });
  });

  // These builds would keep those of another concurrent group waiting for slots.
  describe.concurrent("images", () => {
    languagesSuite(tenants.newTenant);
    buildsSuite(() => installation);
    imagesSuite(() => installation);
  });

  shippingSuite(() => installation);

  describe.concurrent("as a tenant works", () => {
    failedCodeSuite(tenants);
    lifeCycleSuite(open, tenants);
    describe("versions", () => versionsSuite(tenants));
  });

  describe.concurrent("the front door", () => {
    const signUp = () => installation.newTenant();
    webSocketsSuite({ signUp, reapedAfterSec: 15 });
    httpSuite({ signUp, passesBodiesOn: true });
  });

  describe("parity", () => paritySuite({ driver: "pods", ...tenants }));

  // Bun runs adjacent concurrent groups as one, and these builds would take the processor from the first group's.
  describe.concurrent("handler styles", () => {
    const door = slessApi(() => installation.newTenant());
    appsSuite(door);
    handlersSuite(door);
  });
}

describeInCluster("the pods driver", () => {
  describeWith(
    [
      "helm",
      "terraform",
      "weed",
      "python3",
      "go",
      "php",
      "composer",
      "ruby",
      "bundle",
      "perl",
      "chromium-headless-shell",
      ...postgresTools,
      ...rabbitMqTools,
    ],
    "with no Fission",
    podsDriver,
  );
});
