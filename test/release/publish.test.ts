import { afterAll, beforeAll, expect, test } from "bun:test";
import { cpSync, existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { S3Client } from "bun";
import { hostPlatform, providerExecutable } from "#app/assets.ts";
import { issueCertificate } from "#test/certificates.ts";
import { repositoryRoot, scratchDirectory } from "#test/files.ts";
import { sharedS3 } from "#test/s3.ts";
import { sharedServer } from "#test/server.ts";
import { Terraform, terraformTools } from "#test/terraform.ts";
import { describeWith } from "#test/tools.ts";
import { openSigner } from "../../scripts/release/signer.ts";
import { generateKey, publish, run, smallRelease, succeed } from "./publishing.ts";

const PASSPHRASE = `phrase ${crypto.randomUUID()}`;

/** The working tree, as the only commit of a new repository. */
async function copyOfCheckout() {
  const checkout = scratchDirectory();
  const listing = ["git", "-c", "safe.directory=*", "ls-files", "--cached", "--others", "--exclude-standard"];
  for (const path of (await succeed(listing, repositoryRoot)).split("\n")) {
    if (existsSync(join(repositoryRoot, path))) cpSync(join(repositoryRoot, path), join(checkout, path));
  }
  symlinkSync(join(repositoryRoot, "node_modules"), join(checkout, "node_modules"));
  const git = (...args: string[]) =>
    succeed(["git", "-c", "user.name=Tests", "-c", "user.email=tests@example.com", ...args], checkout);
  await git("init");
  await git("add", ".");
  await git("commit", "--message", "Release");
  return { checkout, git };
}

/** What a CDN does: TLS in front of the bucket, with each object's own media type. */
function serveOverHttps(bucket: S3Client) {
  const authority = issueCertificate("/CN=authority");
  const { cert, key } = issueCertificate("/CN=registry", { issuer: authority, names: "IP:127.0.0.1" });
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    tls: { cert, key },
    async fetch(request) {
      const stored = await fetch(bucket.presign(new URL(request.url).pathname.slice(1)));
      const headers = { "content-type": stored.headers.get("content-type") ?? "" };
      return new Response(await stored.bytes(), { status: stored.status, headers });
    },
  });
  return { server, host: `127.0.0.1:${server.port}`, authorityPath: authority.certPath };
}

describeWith(["git", "gpg", "openssl", "unzip", "weed", ...terraformTools], "a release", () => {
  const s3 = sharedS3();
  const platform = sharedServer();
  let key: string;
  let copy: Awaited<ReturnType<typeof copyOfCheckout>>;
  let bucket: Awaited<ReturnType<typeof s3.bucket>>;
  let registry: ReturnType<typeof serveOverHttps>;

  beforeAll(async () => {
    [key, copy, bucket] = await Promise.all([generateKey(PASSPHRASE), copyOfCheckout(), s3.bucket()]);
    registry = serveOverHttps(bucket.client);
  });
  afterAll(() => registry.server.stop(true));

  const toBucket = () => ["s3", s3.endpoint, bucket.options.bucket];
  const secrets = () => ({
    SLESS_RELEASE_GPG_KEY_FILE: join(scratchDirectory({ key }), "key"),
    SLESS_RELEASE_GPG_PASSPHRASE: PASSPHRASE,
    SLESS_RELEASE_S3_ACCESS_KEY: bucket.options.accessKey,
    SLESS_RELEASE_S3_SECRET_KEY: bucket.options.secretKey,
  });

  async function release(args: string[], variables: Record<string, string> = {}) {
    const command = [process.execPath, "scripts/release/main.ts", ...args];
    const result = await run(command, copy.checkout, { ...secrets(), ...variables });
    for (const secret of [PASSPHRASE, bucket.options.secretKey, key.split("\n")[3]]) {
      expect(result.output).not.toContain(secret);
    }
    return result;
  }

  async function workspace(tool: string) {
    const terraform = new Terraform(tool);
    const source = join(repositoryRoot, "examples", "hello-node");
    const main = readFileSync(join(source, "main.tf"), "utf8").replace("terraform.local", registry.host);
    cpSync(join(source, "code"), join(terraform.directory, "code"), { recursive: true });
    terraform.write({ "main.tf": main });
    const { token } = await platform.tenant();
    const variables = {
      FISSION_ENDPOINT: platform.url,
      FISSION_TOKEN: token,
      SSL_CERT_FILE: registry.authorityPath,
    };
    Object.assign(terraform.environment, variables);
    return terraform;
  }

  test("needs one version tag, a clean tree and a key that signs", async () => {
    const refusal = async (variables: Record<string, string> = {}, args: string[] = []) => {
      const { status, output } = await release(args, variables);
      expect(status, output).toBe(1);
      return output;
    };
    await copy.git("tag", "v1.2");
    expect(await refusal()).toContain("no version tag, only v1.2");
    await copy.git("tag", "v1.2.3");
    await copy.git("tag", "v1.2.4");
    expect(await refusal()).toContain("several version tags");
    await copy.git("tag", "--delete", "v1.2.4");

    writeFileSync(join(copy.checkout, "stray.ts"), "");
    expect(await refusal()).toContain("?? stray.ts");
    rmSync(join(copy.checkout, "stray.ts"));

    expect(await refusal({}, ["--platform", "plan9_amd64"])).toContain("linux_arm64");
    expect(await refusal({ SLESS_RELEASE_GPG_KEY_FILE: "" })).toContain("Set SLESS_RELEASE_GPG_KEY");
    expect(await refusal({ SLESS_RELEASE_GPG_KEY_FILE: key })).toContain("cannot be read");
    const truncated = { SLESS_RELEASE_GPG_KEY_FILE: "", SLESS_RELEASE_GPG_KEY: key.slice(0, 400) };
    expect(await refusal(truncated)).toContain("The signing key");
    expect(await refusal({ SLESS_RELEASE_GPG_PASSPHRASE: "wrong" })).toMatch(
      /Bad passphrase.*SLESS_RELEASE_GPG_PASSPHRASE/s,
    );
    expect(existsSync(join(copy.checkout, "dist/release"))).toBe(false);
    await copy.git("tag", "--delete", "v1.2.3");
  });

  test("is installed from S3 with its signature verified, applied, and upgraded", async () => {
    // The earlier version is packed from the build that the other tests use. The later one goes the whole way.
    const signer = openSigner(key, PASSPHRASE);
    const earlier = await smallRelease("0.1.20", {
      signer,
      build: async () => [providerExecutable("fission")],
    });
    const publishEarlier = (variables = {}) =>
      publish([...toBucket(), "--from", earlier], { ...secrets(), ...variables });
    expect((await publishEarlier({ SLESS_RELEASE_S3_SECRET_KEY: "wrong" })).output).toContain(
      "SignatureDoesNotMatch",
    );
    expect((await publishEarlier()).output).toContain("Published 0.1.20");

    const signed = (version: string) =>
      new RegExp(
        `Installed \\S+/sless/fission v${version} \\((self-)?signed, key ID ${signer.publicKey.id}\\)`,
      );
    const workspaces = await Promise.all(terraformTools.map((tool) => workspace(tool)));
    for (const terraform of workspaces) {
      expect((await terraform.succeed("init")).output).toMatch(signed("0.1.20"));
      await terraform.apply();
      expect(await (await fetch(terraform.output("url"))).text()).toContain("Hello");
    }

    await copy.git("tag", "v0.1.21");
    expect((await release(["--platform", hostPlatform])).output).toContain("Built 0.1.21");
    expect((await release(["publish", ...toBucket()])).output).toContain("Published 0.1.21");
    expect((await publishEarlier()).output).toContain("0.1.20 is already published");

    for (const terraform of workspaces) {
      const second = `sless = { source = "${registry.host}/sless/sless" }`;
      terraform.write({ "second/main.tf": `terraform {\n required_providers {\n ${second}\n }\n}` });
      terraform.write({ "second.tf": 'module "second" { source = "./second" }' });
      const { output } = await terraform.succeed("init", "-upgrade");
      expect(output).toMatch(signed("0.1.21"));
      expect(output).toMatch(/Installed \S+\/sless\/sless v0.1.21 \((self-)?signed/);
      await terraform.expectEmptyPlan();
    }

    const unpacked = scratchDirectory({
      "sless.zip": await bucket.client
        .file(`downloads/sless/0.1.21/sless_0.1.21_${hostPlatform}.zip`)
        .bytes(),
    });
    await succeed(["unzip", "sless.zip"], unpacked);
    expect(await succeed(["./sless", "--version"], unpacked)).toContain("0.1.21");
  }, 600_000);

  test("is refused once a zip has been changed, even along with its checksums", async () => {
    const [honest, forged] = [await smallRelease("0.1.22"), await smallRelease("0.1.22")];
    expect((await publish([...toBucket(), "--from", honest], secrets())).status).toBe(0);
    const folder = "v1/providers/sless/fission/0.1.22";
    const replace = (name: string) =>
      bucket.client.write(`${folder}/${name}`, readFileSync(join(forged, name)));
    const expectRefusals = async (reason: RegExp) => {
      for (const tool of terraformTools) expect(await (await workspace(tool)).fail("init")).toMatch(reason);
    };

    const zip = `terraform-provider-fission_0.1.22_${hostPlatform}.zip`;
    await replace(zip);
    await expectRefusals(/archive has incorrect checksum/);

    await replace("terraform-provider-fission_0.1.22_SHA256SUMS");
    const download = bucket.client.file(`${folder}/download/${hostPlatform.replace("_", "/")}`);
    const shasum = Bun.SHA256.hash(readFileSync(join(forged, zip)), "hex");
    await download.write(JSON.stringify({ ...(await download.json()), shasum }));
    await expectRefusals(/signature/);
  });
});
