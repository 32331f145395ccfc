// The command that installs a missing tool on this system.

import { existsSync, readFileSync } from "node:fs";

const INSTALLERS = {
  apt: "apt-get install",
  dnf: "dnf install",
  apk: "apk add",
  pacman: "pacman -S",
  zypper: "zypper install",
  brew: "brew install",
  other: "<your package manager> install",
};

type PackageManager = keyof typeof INSTALLERS;

/** By the `ID` or `ID_LIKE` of os-release. */
const MANAGERS: Record<string, PackageManager> = {
  debian: "apt",
  ubuntu: "apt",
  fedora: "dnf",
  rhel: "dnf",
  alpine: "apk",
  arch: "pacman",
  suse: "zypper",
};

/** What follows the installer's name. `other` is for each manager that is not named. */
type Packages = Partial<Record<PackageManager, string>> & { other: string };

const PSR7 = "&& composer global require nyholm/psr7";
const DANCER = "&& cpanm Dancer2 Twiggy";

const TOOLS = {
  node: { other: "nodejs npm", zypper: "nodejs-default npm-default", brew: "node" },
  npm: { other: "npm", zypper: "npm-default", brew: "node" },
  python: {
    other: "python3 python3-pip",
    apk: "python3 py3-pip",
    pacman: "python python-pip",
    brew: "python",
  },
  flask: {
    other: "python3-pip python3-flask python3-gevent python3-uvicorn",
    apk: "py3-pip py3-flask py3-gevent uvicorn",
    pacman: "python-pip python-flask python-gevent uvicorn",
    brew: "python && python3 -m pip install --user --break-system-packages flask gevent uvicorn",
  },
  go: {
    other: "go gcc",
    apt: "golang-go gcc libc6-dev",
    dnf: "golang gcc",
    apk: "go gcc musl-dev",
    brew: "go",
  },
  php: {
    other: `php composer ${PSR7}`,
    apt: "php-cli php-nyholm-psr7 composer",
    dnf: `php-cli composer ${PSR7}`,
    apk: `php php-pcntl composer ${PSR7}`,
    zypper: `php8-cli php8-pcntl php-composer2 ${PSR7}`,
  },
  composer: { other: "composer", zypper: "php-composer2" },
  ruby: {
    other: "ruby && gem install rack bundler",
    apt: "ruby ruby-rack bundler",
    dnf: "ruby rubygem-rack rubygem-bundler",
  },
  perl: { other: "perl", apt: "perl-base" },
  dancer2: {
    other: `cpanminus ${DANCER}`,
    apt: "libdancer2-perl twiggy",
    dnf: `perl-App-cpanminus gcc ${DANCER}`,
    apk: `perl-app-cpanminus perl-dev build-base ${DANCER}`,
    zypper: `perl-App-cpanminus gcc make ${DANCER}`,
  },
  bubblewrap: { other: "bubblewrap" },
  "util-linux": { other: "util-linux" },
  passt: { other: "passt" },
  nftables: { other: "nftables" },
} satisfies Record<string, Packages>;

type Tool = keyof typeof TOOLS;

export function installCommand(tools: Tool | Tool[], manager: PackageManager = thisPackageManager()): string {
  const packagesOf = (packages: Packages): string => packages[manager] ?? packages.other;
  return [INSTALLERS[manager], ...[tools].flat().map((tool) => packagesOf(TOOLS[tool]))].join(" ");
}

export function packageManagerOf(platform: NodeJS.Platform, osRelease: string): PackageManager {
  if (platform === "darwin") return "brew";
  const ids = ["ID", "ID_LIKE"].flatMap(
    (field) => new RegExp(`^${field}=(.*)`, "m").exec(osRelease)?.[1]?.match(/\w+/g) ?? [],
  );
  return ids.map((id) => MANAGERS[id]).find(Boolean) ?? "other";
}

function thisPackageManager(): PackageManager {
  const path = ["/etc/os-release", "/usr/lib/os-release"].find(existsSync);
  return packageManagerOf(process.platform, path ? readFileSync(path, "utf8") : "");
}
