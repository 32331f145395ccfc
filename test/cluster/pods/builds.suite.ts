// Builds that an outage or an eviction interrupts.
import { expect, test } from "bun:test";
import { inRole, Jobs, notes, TENANT } from "#backends/pods/kinds.ts";
import { Pods } from "#store/pods.ts";
import { eventually } from "#test/eventually.ts";
import { handling, V1 } from "#test/v1.ts";
import { kubectl, untilSuccess } from "../harness/kubectl.ts";
import { NODE_ADDRESS } from "../harness/layout.ts";
import { run } from "../harness/programs.ts";
import { clusterStore, listed } from "./api.ts";
import { injectFault } from "./faults.ts";
import { type Installation, scraped } from "./installation.ts";

const PATIENCE_MS = 600_000;

const buildsOf = ({ tenant }: V1, kind = Jobs) =>
  listed(kind, "sless-builds", { [TENANT]: tenant.namespace });

/** From the last try's Job. The operators' logs would miss or repeat one if the leader changed. */
async function interruptionsOf(v1: V1) {
  const [{ metadata }] = await buildsOf(v1);
  return JSON.parse(metadata.annotations[notes.interruptions]);
}

/** The pod of a build that has been interrupted this many times, once the tenant's command runs. */
const runningPod = (v1: V1, interruptions: number) =>
  eventually(async () => {
    await Bun.sleep(200);
    const [[job], pods] = await Promise.all([buildsOf(v1), buildsOf(v1, Pods)]);
    expect(JSON.parse(job.metadata.annotations[notes.interruptions])).toHaveLength(interruptions);
    const pod = pods.find(({ metadata }) => metadata.ownerReferences?.[0].uid === job.metadata.uid);
    expect(pod.status.initContainerStatuses[0].state.running).toBeDefined();
    return pod.metadata;
  }, PATIENCE_MS);

const DEPENDING = {
  nodejs: {
    versions: ["6.0.0", "7.0.0"],
    code: (index, version, word) => ({
      ...handling(`require("is-number/package.json").version + "${word}"`),
      "package.json": JSON.stringify({ dependencies: { "is-number": version } }),
      ".npmrc": `registry=${index}npm/`,
    }),
  },
  python: {
    versions: ["0.5.0", "0.5.1"],
    code: (index, version, word) => ({
      "handler.py": `import inflection\ndef handle(event):\n    return inflection.__version__ + "${word}"\n`,
      "requirements.txt": `--index-url ${index}simple/\n--trusted-host ${index.hostname}\ninflection==${version}`,
    }),
  },
};

export function buildsSuite(installation: () => Installation) {
  const signUp = async () => V1.of(await installation().newTenant());

  test(
    "a build whose pod is evicted or deleted is tried again, and is not once its own command has failed",
    async () => {
      const v1 = await signUp();
      let isHeld = true;
      await using gate = Bun.serve({
        hostname: NODE_ADDRESS,
        port: 0,
        fetch: () => new Response(null, { status: isHeld ? 503 : 200 }),
      });
      const build_command = `until wget -q -O - ${gate.url} 2>/dev/null; do sleep 0.5; done; echo "connect ECONNREFUSED"; exit 75`;
      await v1.send("POST /functions", { name: "f", runtime: "nodejs", build_command }, handling("1"));

      const { namespace, name } = await runningPod(v1, 0);
      const eviction = JSON.stringify({
        apiVersion: "policy/v1",
        kind: "Eviction",
        metadata: { namespace, name },
      });
      const path = `/api/v1/namespaces/${namespace}/pods/${name}/eviction`;
      await run(
        [
          "kubectl",
          `--kubeconfig=${process.env.SLESS_TEST_KUBECONFIG}`,
          "create",
          "--raw",
          path,
          "--filename=-",
        ],
        eviction,
      );
      await (await clusterStore()).delete(Pods, await runningPod(v1, 1));
      await runningPod(v1, 2);
      isHeld = false;

      const { phase, message } = await v1.settled("/functions/f");
      expect([phase, message]).toEqual([
        "Failed",
        expect.stringMatching(
          /^The build failed:.*exit code 75.*\nTry 1 was interrupted\. .*pod.*\nTry 2 was interrupted\. [^\n]*pod[^\n]*$/s,
        ),
      ]);
      expect(await interruptionsOf(v1)).toHaveLength(2);
      const [job] = await buildsOf(v1);
      expect(job.metadata.ownerReferences).toMatchObject([{ kind: "Namespace", name: v1.tenant.namespace }]);
      for (const result of ["interrupted", "failed", "succeeded"])
        await untilSuccess(async () =>
          expect(await scraped(`sless_builds_total{result="${result}"}`)).not.toContain(0),
        );
      expect(await scraped("sless_build_duration_seconds_count")).not.toContain(0);
    },
    PATIENCE_MS,
  );

  test.each(Object.entries(DEPENDING))(
    "an edit in %s installs nothing, and a changed dependency is installed",
    async (runtime, project) => {
      const v1 = await signUp();
      let wasAsked = false;
      await using index = Bun.serve({
        hostname: NODE_ADDRESS,
        port: 0,
        idleTimeout: 120,
        fetch({ url, headers }) {
          wasAsked = true;
          const target = new URL(new URL(url).pathname, installation().npmRegistry);
          return fetch(target, { headers: { accept: headers.get("accept") ?? "*/*" } });
        },
      });
      const deploy = async (code) => {
        wasAsked = false;
        expect(await v1.apply("/functions/f", { runtime, route: "/f" }, code)).toMatchObject({
          phase: "Ready",
        });
        return [JSON.parse(await v1.tenant.text("/f")), wasAsked];
      };
      const [older, newer] = project.versions;
      expect(await deploy(project.code(index.url, older, "a"))).toEqual([`${older}a`, true]);
      expect(await deploy(project.code(index.url, older, "b"))).toEqual([`${older}b`, false]);
      expect(await deploy(project.code(index.url, newer, "b"))).toEqual([`${newer}b`, true]);
    },
    PATIENCE_MS,
  );

  test(
    "a build outlasts an outage of S3, of the package index and of the registry, and the loss of its candidate",
    async () => {
      const v1 = await signUp();
      const { namespace } = v1.tenant;
      let failures = 0;
      await using index = Bun.serve({
        hostname: NODE_ADDRESS,
        port: 0,
        fetch: ({ url, headers }) =>
          failures++ === 0
            ? new Response(null, { status: 503 })
            : fetch(installation().npmRegistry + new URL(url).pathname.slice(1), {
                headers: { accept: headers.get("accept") },
              }),
      });
      let downloads = 0;
      using _storage = injectFault(`${namespace}/versions/f/source-`, ({ method }) =>
        method === "GET" && downloads++ === 0 ? 503 : undefined,
      );
      const pushes = injectFault(`${namespace}/blobs/`, () => 507);
      const code = {
        ...handling('require("is-number")(5)'),
        "package.json": JSON.stringify({ dependencies: { "is-number": "7.0.0" } }),
      };
      const build_env_vars = { NPM_CONFIG_REGISTRY: index.url.href, NPM_CONFIG_FETCH_RETRIES: "0" };
      await v1.send("POST /services", { name: "f", runtime: "nodejs", build_env_vars }, code);
      await eventually(async () => {
        await Bun.sleep(500);
        const [{ metadata }] = await buildsOf(v1);
        expect([
          metadata.annotations[notes.outcome],
          JSON.parse(metadata.annotations[notes.interruptions]).length,
        ]).toEqual(["interrupted", 2]);
      }, PATIENCE_MS / 2).finally(pushes[Symbol.dispose]);

      // The Job is removed when it succeeds.
      const interruptions = await eventually(async () => {
        await Bun.sleep(200);
        const causes = await interruptionsOf(v1);
        expect(causes).toHaveLength(3);
        return causes;
      }, PATIENCE_MS / 2);

      const candidate = await eventually(async () => {
        await Bun.sleep(100);
        return (await listed(Pods, namespace, inRole("candidate")))[0].metadata;
      }, PATIENCE_MS / 2);
      await (await clusterStore()).delete(Pods, candidate);

      expect(await v1.settled("/services/f")).toMatchObject({ phase: "Ready", message: null });
      expect(await v1.tenant.text("/f")).toBe("true");
      expect(interruptions).toEqual([
        expect.stringContaining("could not fetch the code"),
        "A package index did not answer: npm error code E503",
        expect.stringMatching(/could not be pushed: .*507/),
      ]);
      await kubectl("delete", "services.sless.io", "f", "--namespace", namespace);
    },
    PATIENCE_MS,
  );
}
