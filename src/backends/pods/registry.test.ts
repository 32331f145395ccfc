import { afterAll, beforeAll, expect, spyOn, test } from "bun:test";
import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { Daemon } from "#test/daemon.ts";
import { scratchDirectory } from "#test/files.ts";
import { freePorts } from "#test/ports.ts";
import { describeWith } from "#test/tools.ts";
import { PUSH } from "./build-job.ts";
import { parseReference, repositoryIn } from "./image-names.ts";
import { dockerConfigOf } from "./logins.ts";
import { Registry } from "./registry.ts";

test.each([
  ["node", "docker.io library/node latest"],
  ["docker.io/acme/base:1.2", "docker.io acme/base 1.2"],
  ["registry-1.docker.io/acme/base", "docker.io acme/base latest"],
  ["localhost:5000/a/b", "localhost:5000 a/b latest"],
  ["ghcr.io/a/b:1@sha256:ab", "ghcr.io a/b sha256:ab"],
])("the image %s", (image, expected) => {
  expect(Object.values(parseReference(image)).join(" ")).toBe(expected);
});

test.each([
  ["docker.io/acme", "docker.io/acme/t"],
  ["index.docker.io/acme/sless/prod", "docker.io/acme/sless-prod-t"],
  ["ghcr.io/acme/sless", "ghcr.io/acme/sless/t"],
  ["localhost:5000", "localhost:5000/t"],
])("a tenant's repository in %s", (registry, expected) => {
  expect(repositoryIn(registry, "t")).toBe(expected);
});

test("tags are read from every page, and an outage is no refusal", async () => {
  await using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ url, method }) {
      if (method === "DELETE") return new Response(null, { status: 503 });
      if (url.endsWith("last=a")) return Response.json({ tags: ["b"] });
      return Response.json(
        { tags: ["a"] },
        { headers: { link: '</v2/r/tags/list?n=1&last=a>; rel="next"' } },
      );
    },
  });
  const { host } = server.url;
  const registry = new Registry({ registry: host, isRegistryInsecure: true });
  expect(await registry.tagsOf(`${host}/r`)).toEqual(["a", "b"]);
  await expect(registry.remove(`${host}/r@sha256:ab`)).rejects.toThrow("answered 503");
});

const LOGIN = { username: "acme", password: "right" };

/**
 * Docker Hub's ways, in front of a real registry: tokens from another host, names of two levels, 401 for a repository
 * that does not exist, and no deletes. Its proxy leads every host to it, so nothing leaves this machine.
 */
async function startHub() {
  const folder = scratchDirectory();
  const [key, cert] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  const names = "subjectAltName=DNS:index.docker.io,DNS:registry-1.docker.io,DNS:auth.docker.io";
  await Bun.$`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=hub -addext ${names} -keyout ${key} -out ${cert}`.quiet();
  const address = `127.0.0.1:${freePorts(1)[0]}`;
  const config = { version: "0.1", storage: { inmemory: {} }, http: { addr: address, relativeurls: true } };
  await Bun.write(join(folder, "config.json"), JSON.stringify(config));
  const stack = new AsyncDisposableStack();
  const daemon = new Daemon("docker-registry", {}, { command: ["serve", join(folder, "config.json")] });
  stack.defer(() => daemon.stop());
  const realFetch = fetch;
  await daemon.until(async () => (await realFetch(`http://${address}/v2/`)).ok);

  const repositories = new Set<string>();
  function grant({ url, headers }: Request) {
    const given = headers.get("authorization");
    if (given && given !== `Basic ${btoa("acme:right")}`) return new Response(null, { status: 401 });
    const scopes = new URL(url).searchParams
      .getAll("scope")
      .filter((scope) => given && /^repository:acme\/[^/]+:/.test(scope));
    for (const scope of scopes) if (scope.includes("push")) repositories.add(scope.split(":")[1]);
    return Response.json({
      token: btoa(`for ${scopes.filter((scope) => repositories.has(scope.split(":")[1]))}`),
    });
  }
  const actionsOf = (method: string) => (/GET|HEAD/.test(method) ? "pull" : "pull,push");
  async function answer(request: Request) {
    const { host, pathname, search } = new URL(request.url);
    if (host === "auth.docker.io") return grant(request);
    const { method, headers } = request;
    const name = /^\/v2\/(.+)\/(manifests|blobs|tags)\//.exec(pathname)?.[1];
    const token = /^Bearer (.*)/.exec(headers.get("authorization") ?? "")?.[1] ?? "";
    const actions = actionsOf(method);
    if (!atob(token).includes(`repository:${name}:`)) {
      const scope = name ? `,scope="repository:${name}:${actions}"` : "";
      const challenge = `Bearer realm="https://auth.docker.io/token",service="registry.docker.io"${scope}`;
      return new Response(null, { status: 401, headers: { "www-authenticate": challenge } });
    }
    const body = actions === "pull" ? undefined : await request.bytes();
    return realFetch(`http://${address}${pathname}${search}`, { method, headers, body, decompress: false });
  }
  const tls = { key: Bun.file(key), cert: Bun.file(cert) };
  const front = stack.adopt(Bun.serve({ hostname: "127.0.0.1", port: 0, tls, fetch: answer }), (it) =>
    it.stop(true),
  );
  const tunnel = createServer().on("connect", (_, client) => {
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(client, connect(front.port, "127.0.0.1"), client, () => {});
  });
  await once(tunnel.unref().listen(0, "127.0.0.1"), "listening");
  const proxy = `http://127.0.0.1:${tunnel.address().port}`;

  const ca = await tls.cert.text();
  const spy = spyOn(globalThis, "fetch").mockImplementation((url, init) =>
    realFetch(url, { ...init, proxy, tls: { ca } }),
  );
  stack.defer(() => spy.mockRestore());
  return {
    env: { PATH: process.env.PATH, HTTPS_PROXY: proxy, SSL_CERT_FILE: cert },
    stop: () => stack.disposeAsync(),
  };
}

describeWith(["crane", "docker-registry", "openssl"], "Docker Hub", () => {
  const settings = { registry: "docker.io/acme/sless", isRegistryInsecure: false, pushLogin: LOGIN };
  let hub: Awaited<ReturnType<typeof startHub>>;
  beforeAll(async () => {
    hub = await startHub();
  });
  afterAll(() => hub.stop());

  test("a build's own script pushes with crane and the login that the driver writes", async () => {
    const registry = new Registry(settings);
    const [base, repository] = ["base-nodejs", "tenant"].map((name) => repositoryIn(settings.registry, name));
    const root = scratchDirectory({
      "config.json": dockerConfigOf(settings.registry, LOGIN),
      "var/sless/code.enc": "x",
    });
    const env = { ...hub.env, HOME: root, DOCKER_CONFIG: root };
    await Bun.$`tar -c config.json | crane append --new_layer - --new_tag ${base}`.cwd(root).env(env).quiet();
    expect([await registry.pin(`${repository}:1`), await registry.tagsOf(repository)]).toEqual([
      undefined,
      [],
    ]);

    const order = { ROOT: root, INSECURE: "false", BASE: await registry.pin(base), TAG: `${repository}:1` };
    const pushed = await Bun.$`bash -c ${PUSH}`.env({ ...env, ...order }).text();
    const image = await registry.pin(order.TAG);
    expect(image).toBe(`docker.io/acme/sless-tenant@${pushed.trim().split("@")[1]}`);
    expect([await registry.tagsOf(repository), await registry.isPublic(image)]).toEqual([["1"], false]);
    expect(await registry.remove(image)).toBe(405);
  });

  test("a refused image is missing only where the login may push", async () => {
    const [registry, digest] = [new Registry(settings), `sha256:${"0".repeat(64)}`];
    expect(await registry.pin(`docker.io/acme/sless-lost@${digest}`)).toBeUndefined();
    await expect(registry.pin(`docker.io/taken-over/sless-tenant@${digest}`)).rejects.toThrow("answered 401");
  });

  test("a refused list of tags is empty only where the login may push", async () => {
    const registry = new Registry(settings);
    expect(await registry.tagsOf("docker.io/acme/sless-unused")).toEqual([]);
    await expect(registry.tagsOf("docker.io/taken-over/sless-tenant")).rejects.toThrow("answered 401");
  });

  test("a wrong password is told, and is not taken for a missing image", async () => {
    const registry = new Registry({ ...settings, pushLogin: { ...LOGIN, password: "wrong" } });
    await expect(registry.pin("acme/sless-tenant:1")).rejects.toThrow("docker.io answered 401");
  });
});
