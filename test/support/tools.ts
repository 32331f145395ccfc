import { describe, test } from "bun:test";

const howToGet = {
  terraform: "micromamba install -c conda-forge terraform",
  tofu: "micromamba install -c conda-forge opentofu",
  bwrap: "apt-get install bubblewrap",
  unshare: "apt-get install util-linux",
  pasta: "apt-get install passt",
  nft: "apt-get install nftables",
  ip: "apt-get install iproute2",
  python3: "apt-get install python3 python3-pip",
  ruff: "pip install -r runtimes/python/check-requirements.txt",
  mypy: "pip install -r runtimes/python/check-requirements.txt",
  go: "micromamba install -c conda-forge go",
  cc: "apt-get install gcc libc6-dev",
  dancer2: "apt-get install libdancer2-perl",
  twiggy: "apt-get install twiggy",
  php: "apt-get install php-cli php-nyholm-psr7",
  composer: "apt-get install composer",
  ruby: "apt-get install ruby ruby-rack",
  bundle: "apt-get install bundler",
  puma: "apt-get install puma",
  perl: "apt-get install perl",
  busybox: "apt-get install busybox-static",
  zip: "apt-get install zip",
  "chromium-headless-shell": "apt-get install chromium-headless-shell",
  pebble: "apt-get install pebble",
  "pebble-challtestsrv": "apt-get install pebble",
  prometheus: "apt-get install prometheus",
  promtool: "apt-get install prometheus",
  curl: "apt-get install curl",
  openssl: "apt-get install openssl",
  pg_ctlcluster: "apt-get install postgresql",
  pgbouncer: "apt-get install pgbouncer",
  "rabbitmq-server": "apt-get install rabbitmq-server",
  etcd: "micromamba install -c conda-forge etcd",
  "kube-apiserver": "micromamba install -c conda-forge kubernetes-server",
  "kube-controller-manager": "micromamba install -c conda-forge kubernetes-server",
  kubectl: "micromamba install -c conda-forge kubernetes-client",
  rclone: "apt-get install rclone",
  weed: "micromamba install -c conda-forge seaweedfs",
  helm: "micromamba install -c conda-forge kubernetes-helm",
  crane: "micromamba install -c conda-forge crane",
  "docker-registry": "apt-get install docker-registry",
  git: "apt-get install git",
  gpg: "apt-get install gnupg",
  unzip: "apt-get install unzip",
  gitea: "micromamba install -c conda-forge gitea",
};

export type Tool = keyof typeof howToGet;

/** A suite that needs programs from outside npm. Without them it is skipped, or fails when CI=true. */
export function describeWith(tools: Tool[], title: string, body: () => void) {
  const missing = tools.filter((tool) => !Bun.which(tool));
  if (missing.length === 0) return describe(title, body);

  const advice = missing.map((tool) => `${tool} is missing (${howToGet[tool]})`).join("; ");
  if (process.env.CI === "true") {
    return test(title, () => {
      throw new Error(advice);
    });
  }
  console.warn(`Skipping "${title}": ${advice}`);
  return test.skip(title, () => {});
}
