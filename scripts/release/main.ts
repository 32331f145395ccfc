// `npm run release`: see docs/development/releasing.md.
import { join, resolve } from "node:path";
import { Command, Option } from "commander";
import { messageOf } from "#support/problem.ts";
import chart from "../../deploy/helm/sless/Chart.yaml";
import manifest from "../../package.json" with { type: "json" };
import { buildExecutables, type Platform, platforms } from "../executables.ts";
import { assembleRelease } from "./assemble.ts";
import { publishToGitea } from "./gitea.ts";
import { publishToRegistry } from "./registry.ts";
import { type Release, readRelease } from "./release.ts";
import { optionalSecret, plainUrl, secret, withoutSecrets } from "./secrets.ts";
import { openSigner } from "./signer.ts";
import { bucketSite, folderSite } from "./sites.ts";
import { requireCleanTree, taggedVersion } from "./tag.ts";

const root = join(import.meta.dir, "..", "..");

function directoryOf(version: string): string {
  return join(root, "dist", "release", version);
}

/** npm runs scripts in the checkout's root, wherever it was called. */
function asTyped(path: string): string {
  return resolve(process.env.INIT_CWD ?? ".", path);
}

async function changelogEntry(version: string): Promise<string> {
  const sections = (await Bun.file(join(root, "CHANGELOG.md")).text()).split(/^## /m);
  const entry = sections.find((section) => section.split(/\s/, 1)[0] === version);
  if (!entry) console.error(`Warning: CHANGELOG.md has no entry for ${version}.`);
  return entry?.replace(/^.*/, "").trim() ?? "";
}

async function build(options: { platform: Platform[] }): Promise<void> {
  const { version, commit } = taggedVersion(root);
  requireCleanTree(root);
  const signer = openSigner(secret("SLESS_RELEASE_GPG_KEY"), optionalSecret("SLESS_RELEASE_GPG_PASSPHRASE"));
  if (manifest.version !== version) {
    console.error(`Warning: package.json says ${manifest.version}, which installs by npm will report.`);
  }
  if (chart.appVersion !== version) {
    console.error(
      `Warning: Chart.yaml says ${chart.appVersion}, which is the image that the chart installs.`,
    );
  }
  const directory = directoryOf(version);
  await assembleRelease(directory, {
    version,
    commit,
    notes: await changelogEntry(version),
    signer,
    platforms: [...new Set(options.platform)],
    build(platform, outdir) {
      console.error(`Building ${version} for ${platform}…`);
      return buildExecutables({ platform, version, outdir });
    },
  });
  console.log(`Built ${version} in ${directory}, signed with ${signer.publicKey.id}.`);
}

async function publish(from: string | undefined, send: (release: Release) => Promise<void>): Promise<void> {
  const release = await readRelease(from ? asTyped(from) : directoryOf(taggedVersion(root).version));
  await send(release);
  console.log(`Published ${release.version}.`);
}

const program = new Command("npm run release --").description(
  "Builds, signs and publishes the tagged commit.",
);

program
  .command("build", { isDefault: true })
  .description("build and sign, into dist/release/<version>")
  .addOption(new Option("--platform <names...>", "build only these").choices(platforms).default(platforms))
  .action(build);

const publishers = program.command("publish").description("publish what was built");

function publisher(usage: string, description: string): Command {
  return publishers
    .command(usage)
    .description(description)
    .option("--from <folder>", "a built release (default: that of the checked-out tag)");
}

const namespaceOption = new Option("--namespace <name>", "as in <host>/<namespace>/fission").default("sless");

publisher("folder <path>", "to a provider registry in a folder")
  .addOption(namespaceOption)
  .action((path, { from, namespace }) =>
    publish(from, (release) => publishToRegistry(release, folderSite(asTyped(path)), namespace)),
  );

publisher("s3 <endpoint> <bucket>", "to a provider registry in a bucket")
  .addOption(namespaceOption)
  .option("--region <name>", "the bucket's region", "us-east-1")
  .action((endpoint, bucket, { from, namespace, region }) => {
    const site = bucketSite({
      endpoint: plainUrl(endpoint, "The endpoint").href,
      bucket,
      region,
      accessKeyId: secret("SLESS_RELEASE_S3_ACCESS_KEY"),
      secretAccessKey: secret("SLESS_RELEASE_S3_SECRET_KEY"),
    });
    return publish(from, (release) => publishToRegistry(release, site, namespace));
  });

publisher("gitea <repository>", "to a release of the repository at this URL").action((address, { from }) => {
  const repository = plainUrl(address, "The repository");
  const token = secret("SLESS_RELEASE_GITEA_TOKEN");
  return publish(from, (release) => publishToGitea(release, repository, token));
});

try {
  await program.parseAsync();
} catch (error) {
  console.error(withoutSecrets(messageOf(error)));
  process.exitCode = 1;
}
