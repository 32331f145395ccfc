// What an installation needs besides the chart: its image, an identity provider and a database.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { slessExecutable, VERSION } from "#app/assets.ts";
import { repositoryRoot } from "#test/files.ts";
import { Postgres } from "#test/postgres.ts";
import { publishImage } from "./harness/images.ts";
import { apply } from "./harness/kubectl.ts";
import { DOMAIN, NODE_ADDRESS } from "./harness/layout.ts";
import { run } from "./harness/programs.ts";

/** No base image can be pulled here, so this has the Dockerfile's executable, user and entrypoint on busybox. */
export async function publishServerImage(repository: string) {
  await run([process.execPath, join(repositoryRoot, "scripts", "build.ts"), "sless"]);
  await publishBuiltServer(`${repository}:${VERSION}`, repositoryRoot, slessExecutable);
}

export async function publishBuiltServer(image: string, checkout: string, executable: string) {
  const dockerfile = readFileSync(join(checkout, "Dockerfile"), "utf8");
  const argumentOf = (instruction: string) => dockerfile.match(new RegExp(`^${instruction} (.+)$`, "m"))[1];
  await publishImage(image, {
    executables: { [argumentOf("COPY --from=build /src/dist/sless")]: executable },
    entrypoint: JSON.parse(argumentOf("ENTRYPOINT")),
    user: argumentOf("USER"),
  });
}

const exposed = new Map<string, number>();

/** For a cluster that has been replaced. */
export async function exposeAgain() {
  await Promise.all([...exposed].map(([name, port]) => expose(name, port)));
}

/** Gives a port of the node a Service, so that pods must find it by name. Answers with `host:port`. */
export async function expose(name: string, port: number) {
  exposed.set(name, port);
  await apply(
    { apiVersion: "v1", kind: "Service", metadata: { name }, spec: { ports: [{ port }] } },
    {
      apiVersion: "discovery.k8s.io/v1",
      kind: "EndpointSlice",
      metadata: { name, labels: { "kubernetes.io/service-name": name } },
      addressType: "IPv4",
      endpoints: [{ addresses: [NODE_ADDRESS], conditions: { ready: true } }],
      ports: [{ name: "", port }],
    },
  );
  return `${name}.default.svc.${DOMAIN}:${port}`;
}

export async function startIdentityProvider() {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const keys = [await exportJWK(publicKey)];
  const server = Bun.serve({ hostname: NODE_ADDRESS, port: 0, fetch: () => Response.json({ keys }) });
  const [issuer, audience] = ["https://identity.test", "sless"];
  return {
    jwks: { url: `http://${await expose("identity", server.port)}/keys`, issuer, audience },
    tokenFor: (sub: string) =>
      new SignJWT({ sub, iss: issuer, aud: audience })
        .setProtectedHeader({ alg: "ES256" })
        .setExpirationTime("1h")
        .sign(privateKey),
    [Symbol.asyncDispose]: () => server.stop(true),
  };
}

/** The tests' servers listen on loopback, so pods reach them through a relay. Answers with the URL that they use. */
export async function relayed(name: string, loopbackUrl: string) {
  const url = new URL(loopbackUrl);
  const port = Number(url.port);
  const relay = createServer((pod) => pipeline(pod, connect(port, "127.0.0.1"), pod, () => {})).unref();
  await once(relay.listen(0, NODE_ADDRESS), "listening");
  url.host = await expose(name, relay.address().port);
  return url.href;
}

export async function startDatabase() {
  const postgres = await Postgres.start();
  return {
    url: await relayed("postgres", await postgres.createDatabase()),
    [Symbol.asyncDispose]: () => postgres.stop(),
  };
}
