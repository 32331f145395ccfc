import { expect, test } from "bun:test";
import { liveFunctionOf, recordAnnotation } from "./deployment.ts";
import { parseReference, Registry } from "./registry.ts";

test.each([
  ["node", "index.docker.io library/node latest"],
  ["docker.io/acme/base:1.2", "index.docker.io acme/base 1.2"],
  ["localhost:5000/a/b", "localhost:5000 a/b latest"],
  ["ghcr.io/a/b:1@sha256:ab", "ghcr.io a/b sha256:ab"],
])("the image %s", (image, expected) => {
  expect(Object.values(parseReference(image)).join(" ")).toBe(expected);
});

// The cluster suite's registry takes a password itself. Hosted ones trade it for a token, as this stand-in does.
test("a registry that hands out tokens is logged in to, and a wrong password is told", async () => {
  await using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ url, headers }) {
      const { pathname, searchParams, origin } = new URL(url);
      const authorization = headers.get("authorization");
      if (pathname === "/token" && authorization === `Basic ${btoa("ann:right")}`)
        return Response.json({ token: searchParams.get("scope") });
      const challenge = { "www-authenticate": `Bearer realm="${origin}/token",scope="repository:a:pull"` };
      if (authorization !== "Bearer repository:a:pull")
        return new Response(null, { status: 401, headers: challenge });
      return new Response(null, {
        status: pathname.endsWith("/1") ? 200 : 404,
        headers: { "docker-content-digest": "sha256:ab" },
      });
    },
  });
  const { host } = server.url;
  const as = (password: string) =>
    new Registry({ host, isInsecure: true, login: { username: "ann", password } });
  expect([await as("right").pin(`${host}/a:1`), await as("right").pin(`${host}/a:2`)]).toEqual([
    `${host}/a@sha256:ab`,
    undefined,
  ]);
  await expect(as("wrong").pin(`${host}/a:1`)).rejects.toThrow("answered 401");
});

test.each([
  ["mirror.example/ns/f@sha256:aa", true],
  ["registry.example/ns/f@sha256:bb", false],
])("a Deployment whose image became %s is intact: %p", (image, isIntact) => {
  const version = {
    name: "v",
    image: "registry.example/ns/f@sha256:aa",
    settings: { runtime: "nodejs" },
    loadReport: {},
  };
  const deployment = {
    metadata: { annotations: recordAnnotation({ version, settings: {} }) },
    spec: { template: { spec: { containers: [{ image }] } } },
  };
  expect(liveFunctionOf(deployment, [version], true)).toMatchObject({ isIntact });
});
