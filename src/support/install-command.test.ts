import { expect, test } from "bun:test";
import { installCommand, packageManagerOf } from "./install-command.ts";

test.each([
  ["darwin", "", "brew install python"],
  ["linux", 'VERSION_ID="12"\nID=debian\n', "apt-get install python3 python3-pip"],
  ["linux", 'ID=linuxmint\nID_LIKE="ubuntu debian"\n', "apt-get install python3 python3-pip"],
  ["linux", 'ID="rocky"\nID_LIKE="rhel centos fedora"\n', "dnf install python3 python3-pip"],
  ["linux", "ID=alpine\n", "apk add python3 py3-pip"],
  ["linux", "ID=manjaro\nID_LIKE=arch\n", "pacman -S python python-pip"],
  ["linux", 'ID="opensuse-leap"\nID_LIKE="suse opensuse"\n', "zypper install python3 python3-pip"],
  ["linux", "ID=nixos\n", "<your package manager> install python3 python3-pip"],
])("on %s with %j, Python comes from: %s", (platform, osRelease, command) => {
  expect(installCommand("python", packageManagerOf(platform, osRelease))).toBe(command);
});

test("what a system has no package for comes from the language's own installer", () => {
  expect(installCommand("php", "brew")).toBe(
    "brew install php composer && composer global require nyholm/psr7",
  );
  expect(installCommand("dancer2", "brew")).toBe("brew install cpanminus && cpanm Dancer2 Twiggy");
  expect(installCommand(["passt", "nftables"], "dnf")).toBe("dnf install passt nftables");
});
