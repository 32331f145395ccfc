import { afterAll, beforeAll, expect } from "bun:test";
import { TenantNames } from "#auth/tenant.ts";
import { slessKinds } from "#controller/objects.ts";
import { History } from "#history/history.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import { silentLog } from "#support/log.ts";
import { tenantKinds } from "#tenants/provisioning/contents.ts";
import { chartCrds } from "#test/chart.ts";
import { sharedControlPlane } from "#test/control-plane.ts";
import { Daemon } from "#test/daemon.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { freePorts } from "#test/ports.ts";
import { Postgres } from "#test/postgres.ts";
import { runSless, slessCommand, Tenant } from "#test/server.ts";
import { Cluster } from "../tenants/cluster.ts";
import type { Installation } from "./driver.suite.ts";
import { startFissionStandIn } from "./fission-stand-in.ts";

class TestModeTenant extends Tenant {
  override readonly store = new KubernetesStore(
    new ApiClient({ server: this.server.url, credentials: async () => ({ headers: this.authorization }) }),
  );

  override get authorization() {
    return { "x-test-sub": this.token };
  }
}

/** A server and two operators as processes, each with the account that the chart gives it, for one suite. */
export class ClusterInstallation implements Installation {
  readonly plane = sharedControlPlane({ controllerManager: true, crds: chartCrds() });
  readonly cluster = new Cluster(this.plane);
  readonly operators: Daemon[] = [];
  /** The first is at `url`. */
  readonly servers: Daemon[] = [];
  url = "";
  postgres: Postgres;
  readonly #uploads = scratchDirectory();
  readonly #cleanUp = new AsyncDisposableStack();
  #settings: Record<string, string>;

  /** With `isEmpty` there is only the control plane, until `start` is called. */
  constructor(
    private readonly moreSettings: Record<string, string> = {},
    { isEmpty = false } = {},
  ) {
    if (!isEmpty) beforeAll(() => this.start(), 180_000);
    afterAll(() => this.#cleanUp.disposeAsync(), 60_000);
  }

  async newTenant(sub: string = crypto.randomUUID()) {
    return new TestModeTenant(this, new TenantNames("fission-").tenantOf(sub).namespace, sub);
  }

  async leftovers({ namespace }: Tenant) {
    const stored = [...slessKinds, ...tenantKinds].map(async (kind) =>
      (await this.plane.store.list(kind, { namespace })).items.map(
        ({ metadata }) => `${kind.plural}/${metadata.name}`,
      ),
    );
    return [
      ...(await Promise.all(stored)).flat(),
      ...new Bun.Glob(`${namespace}/**`).scanSync(this.#uploads),
    ];
  }

  /** One of the administrator's commands. */
  sless(...args: string[]) {
    return runSless([...args, "--kubeconfig", this.plane.kubeconfigPath], this.#settings);
  }

  /** Kills the one replica that leads, with SIGKILL. */
  async killLeader() {
    const leaders = this.operators.filter(({ log }) => log.includes('"Leading"'));
    expect(leaders).toHaveLength(1);
    await leaders[0].stop();
    this.operators.splice(this.operators.indexOf(leaders[0]), 1);
  }

  /** Another replica, on a port of its own unless it is to replace the first. */
  async startServer({ isFirst = false } = {}) {
    const server = await this.#run(
      "server",
      "sless",
      "Listening",
      isFirst ? {} : { PORT: String(freePorts(1)[0]) },
    );
    this.servers[isFirst ? 0 : this.servers.length] = server;
    return server;
  }

  /** Has Kubernetes fail every new Function of the tenant, as it does while Fission's webhook is down. */
  async webhookOutage({ namespace }: Tenant) {
    const kind = {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
      plural: "validatingwebhookconfigurations",
    };
    const webhook = {
      name: "down.fission.test",
      clientConfig: { url: `https://127.0.0.1:${freePorts(1)[0]}` },
      namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
      rules: [
        { apiGroups: ["fission.io"], apiVersions: ["v1"], operations: ["CREATE"], resources: ["functions"] },
      ],
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
    };
    const metadata = { namespace: "", name: namespace };
    await this.plane.store.create(kind, { metadata, webhooks: [webhook] });
    return { [Symbol.asyncDispose]: () => this.plane.store.delete(kind, metadata) };
  }

  async start() {
    this.postgres = this.#cleanUp.adopt(await Postgres.start(), (it) => it.stop());
    const [database] = await Promise.all([this.postgres.createDatabase(), this.cluster.install()]);
    const history = await History.open(database, {
      retentionDays: 1,
      maxBytesPerTenant: 2 ** 24,
      log: silentLog,
    });
    this.#cleanUp.defer(() => history.close());
    const fission = this.#cleanUp.use(await startFissionStandIn(this.plane.store, history));

    const [port] = freePorts(1);
    this.url = `http://127.0.0.1:${port}`;
    this.#settings = {
      ...{ PORT: String(port), SLESS_METRICS_PORT: "0", SLESS_PUBLIC_URL: this.url },
      ...{ FISSION_ROUTER_URL: fission.url, FISSION_STORAGESVC_URL: fission.url },
      ...{ SLESS_DATABASE_URL: database, SLESS_UPLOAD_DIR: this.#uploads },
      ...{ FISSION_TEST_MODE: "true", SLESS_REGISTRATION_BATCH: "10ms" },
      ...{ FISSION_ROUTER_INTERNAL_URL: fission.url, FISSION_EXECUTOR_URL: fission.url },
      ...this.moreSettings,
    };
    const [, ...operators] = await Promise.all([
      this.startServer({ isFirst: true }),
      ...[1, 2].map(() => this.#run("operator", "sless-operator", "Standing for leader")),
    ]);
    this.operators.push(...operators);
    await eventually(() => expect(operators.map(({ log }) => log).join()).toContain('"Leading"'));
  }

  async #run(role: string, account: string, whenReady: string, more: Record<string, string> = {}) {
    const [program, ...command] = [...slessCommand(), role];
    const env = { ...this.#settings, ...more, KUBECONFIG: await this.plane.kubeconfigFor("sless", account) };
    const daemon = new Daemon(program, { host: "127.0.0.1" }, { command, env });
    this.#cleanUp.defer(() => daemon.stop());
    await daemon.until(async () => daemon.log.includes(whenReady));
    return daemon;
  }
}
