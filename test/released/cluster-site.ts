import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { helm, requiredValues } from "#test/chart.ts";
import { ControlPlane } from "#test/control-plane.ts";
import { Daemon } from "#test/daemon.ts";
import { repositoryRoot, scratchDirectory } from "#test/files.ts";
import { freePorts } from "#test/ports.ts";
import { Postgres } from "#test/postgres.ts";
import { slessCommand } from "#test/server.ts";
import { startFissionStandIn } from "../controller/fission-stand-in.ts";
import { startIdentityProvider } from "./identity-provider.ts";
import { releasedHistory } from "./release.ts";
import type { Site } from "./site.ts";

const CHART = "deploy/helm/sless";

function crdsIn(root: string) {
  const folder = join(root, CHART, "crds");
  return readdirSync(folder).map((name) => Bun.YAML.parse(readFileSync(join(folder, name), "utf8")));
}

async function rightsIn(root: string) {
  const values = { ...requiredValues, fission: { staticTenancy: true } };
  const chart = await helm(["template", "sless", join(root, CHART), "--kube-version", "1.30.0"], values);
  return Bun.YAML.parse(chart).filter((object) => /ServiceAccount|Role|AdmissionPolicy/.test(object?.kind));
}

/**
 * `sless server` and `sless operator`, on one Kubernetes API and one PostgreSQL. Each release runs with the CRDs
 * and the rights of its own chart. Fission's stand-in runs throughout, since an upgrade leaves Fission alone.
 */
export class ClusterSite implements Site {
  readonly url = `http://127.0.0.1:${freePorts(1)[0]}`;
  direct: Site["direct"];
  tokenFor: Site["tokenFor"];
  readonly #cleanUp = new AsyncDisposableStack();
  #plane: ControlPlane;
  #settings: Record<string, string>;
  #programs: Daemon[] = [];
  /** The release's own writer, since today's would migrate the database before its time. */
  #logWriter?: { append(line: object): void; close(): Promise<void> };

  async startReleased(folder: string) {
    const plane = this.#cleanUp.use(new ControlPlane({ controllerManager: true, crds: crdsIn(folder) }));
    this.#plane = plane;
    const postgres = this.#cleanUp.adopt(await Postgres.start(), (it) => it.stop());
    const [database, rights] = await Promise.all([
      postgres.createDatabase(),
      rightsIn(folder),
      plane.start(),
    ]);
    const names = ["fission", "sless", "direct"];
    await plane.apply(names.map((name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } })));
    await plane.apply(rights);

    this.#logWriter = await releasedHistory(folder, database);
    const logs = { append: (line: object) => this.#logWriter?.append(line) };
    const fission = this.#cleanUp.use(await startFissionStandIn(plane.store, logs));
    const identity = this.#cleanUp.use(await startIdentityProvider());

    this.tokenFor = identity.tokenFor;
    this.direct = {
      provider: { kubeconfig_path: plane.kubeconfigPath, namespace: "direct" },
      call: (name) => fetch(`${fission.url}/fission-function/direct/${name}`),
    };
    this.#settings = {
      ...{ PORT: new URL(this.url).port, SLESS_METRICS_PORT: "0", SLESS_PUBLIC_URL: this.url },
      ...{ FISSION_ROUTER_URL: fission.url, FISSION_STORAGESVC_URL: fission.url },
      ...{ SLESS_DATABASE_URL: database, SLESS_UPLOAD_DIR: scratchDirectory() },
      ...{ SLESS_REGISTRATION_BATCH: "10ms", SLESS_DRAIN_DELAY: "0s", ...identity.settings },
    };
    await this.#startPrograms([join(folder, "sless")]);
  }

  async startPresent() {
    await this.#stopPrograms();
    await this.#plane.apply([...crdsIn(repositoryRoot), ...(await rightsIn(repositoryRoot))]);
    await this.#startPrograms(slessCommand());
  }

  get store() {
    return this.#plane.store;
  }

  async stop() {
    await this.#stopPrograms();
    await this.#cleanUp.disposeAsync();
  }

  async #startPrograms(sless: string[]) {
    await Promise.all([
      this.#run([...sless, "server"], "sless", "Listening"),
      this.#run([...sless, "operator"], "sless-operator", '"Leading"'),
    ]);
  }

  async #run([program, ...command]: string[], account: string, whenReady: string) {
    const env = { ...this.#settings, KUBECONFIG: await this.#plane.kubeconfigFor("sless", account) };
    const daemon = new Daemon(program, { host: "127.0.0.1" }, { command, env });
    this.#programs.push(daemon);
    await daemon.until(async () => daemon.log.includes(whenReady));
  }

  /** They end as a pod does, and so give up their Leases. Their successors would otherwise wait for those. */
  async #stopPrograms() {
    await Promise.all(this.#programs.splice(0).map((daemon) => daemon.terminate()));
    await this.#logWriter?.close();
    this.#logWriter = undefined;
  }
}
