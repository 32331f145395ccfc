// One installation's surroundings. They are on the first node, and outlive its cluster.
import { join } from "node:path";
import { TenantNames } from "#auth/tenant.ts";
import { helm, requiredValues } from "#test/chart.ts";
import { Postgres } from "#test/postgres.ts";
import { RabbitMq } from "#test/rabbitmq.ts";
import { S3Server } from "#test/s3.ts";
import { Tenant } from "#test/server.ts";
import { releasedPrograms } from "../../released/release.ts";
import { apply, untilSuccess } from "../harness/kubectl.ts";
import { CRANE_IMAGE, PRIVATE_REGISTRY, passwords } from "../pods/images.ts";
import { relayed, startIdentityProvider } from "../surroundings.ts";
import { publishImages, RELEASED_BASE, RELEASED_TAG } from "./images.ts";
import { Manual } from "./manual.ts";
import { startWitness } from "./witness.ts";

export const ENDPOINT = "http://sless.sless.svc.cluster.local";

export type Site = Awaited<ReturnType<typeof startSite>>;

export async function startSite(stack: AsyncDisposableStack, dnsServer: string) {
  const stopped = <T extends { stop(): Promise<unknown> }>(server: T) =>
    stack.adopt(server, (it) => it.stop());
  const [s3, broker] = [stopped(new S3Server()), stopped(new RabbitMq())];
  const released = await releasedPrograms();
  const [postgres, identity] = await Promise.all([
    Postgres.start().then(stopped),
    startIdentityProvider().then((it) => stack.use(it)),
    s3.start(),
    broker.start(),
    publishImages(released),
  ]);
  const s3Endpoint = await relayed("s3", s3.endpoint);
  // The broker gives a silent consumer up after two or three of these. The default is 15.
  const brokerUrl = await relayed("broker", `${broker.url}?heartbeat=10`);

  /** An empty database and bucket, the Secrets that name them, and the administrator's values and variables. */
  async function prepare() {
    const [databaseUrl, { options }] = await Promise.all([postgres.createDatabase(), s3.bucket()]);
    const { bucket, accessKey, secretKey } = options;
    const secrets = {
      "sless-database": { url: await relayed("postgres", databaseUrl) },
      s3: { accessKey, secretKey },
      registry: { push: `push:${passwords.push}`, pull: `pull:${passwords.pull}` },
      broker: { url: brokerUrl },
    };
    await apply(
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "sless" } },
      ...Object.entries(secrets).map(([name, stringData]) => ({
        ...{ apiVersion: "v1", kind: "Secret", stringData },
        metadata: { namespace: "sless", name },
      })),
    );
    const values = {
      ...requiredValues,
      driver: "pods",
      publicUrl: ENDPOINT,
      fission: { enabled: false },
      identity: { jwks: identity.jwks },
      pods: { registry: PRIVATE_REGISTRY, existingSecret: "registry" },
      s3: { existingSecret: "s3" },
      rabbitmq: { existingSecret: "broker" },
      // On a busy machine kube-proxy may take longer than the default to notice that a pod is leaving.
      server: { drain: { delaySeconds: 10 } },
      settings: {
        SLESS_S3_BUCKET: bucket,
        SLESS_S3_ENDPOINT: s3Endpoint,
        SLESS_REGISTRY_INSECURE: true,
        SLESS_CRANE_IMAGE: CRANE_IMAGE,
        SLESS_CONTAINER_REQUESTS_CPU: "50m",
      },
    };
    const variables = {
      DATABASE_URL: databaseUrl,
      BUCKET: `s3:${bucket}`,
      RCLONE_CONFIG_S3_TYPE: "s3",
      RCLONE_CONFIG_S3_PROVIDER: "SeaweedFS",
      RCLONE_CONFIG_S3_ENDPOINT: s3.endpoint,
      RCLONE_CONFIG_S3_ACCESS_KEY_ID: accessKey,
      RCLONE_CONFIG_S3_SECRET_ACCESS_KEY: secretKey,
    };
    const withSettings = (more: object) => ({ ...values, settings: { ...values.settings, ...more } });
    return {
      variables,
      values: withSettings({ SLESS_DNS_SERVERS: dnsServer }),
      releasedValues: {
        ...withSettings({ SLESS_NODE_IMAGE: RELEASED_BASE }),
        image: { ...values.image, tag: RELEASED_TAG },
      },
    };
  }

  const tenantOf = async (sub: string) =>
    new Tenant(
      { url: ENDPOINT },
      new TenantNames("fission-").tenantOf(sub).namespace,
      await identity.tokenFor(sub),
    );

  const configuration = await prepare();
  await helm(
    ["install", "sless", join(released, "deploy/helm/sless"), "--wait"],
    configuration.releasedValues,
  );
  await untilAnswering();
  return {
    ...{ broker, configuration, prepare },
    manual: new Manual(),
    witness: stack.use(startWitness()),
    ann: await tenantOf("ann"),
    bob: await tenantOf("bob"),
  };
}

export function untilAnswering() {
  return untilSuccess(() => fetch(`${ENDPOINT}/health`, { signal: AbortSignal.timeout(5000) }));
}
