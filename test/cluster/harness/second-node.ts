/** The second node lives in namespaces inside the first one's, and is joined to its bridge by a veth pair. */
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { untilSuccess } from "./kubectl.ts";
import { SECOND_NODE, STATE } from "./layout.ts";
import { ip, routeTo } from "./network.ts";
import { run, writeConfig } from "./programs.ts";

/** The first node's end of the pair. */
export const LINK = "second-node";
export const FIRST_NODE_NETWORK = `${STATE}/first-node.net`;
const PID_FILE = `${STATE}/second-node.pid`;

export async function startSecondNode(enforcePolicies: boolean): Promise<void> {
  await run(["mount", "--bind", "/proc/self/ns/net", writeConfig(FIRST_NODE_NETWORK, "")]);
  // An idle port keeps the bridge's carrier on while the second node is cut off.
  await ip("link add idle up master node type veth peer name idle-peer", "link set idle-peer up");
  await routeTo(SECOND_NODE);

  const boot = [process.execPath, join(import.meta.dir, "boot-second-node.ts"), String(enforcePolicies)];
  const { pid } = Bun.spawn(["bash", join(import.meta.dir, "guard.sh"), ...boot], {
    env: { PATH: process.env.PATH, HOME: STATE, TMPDIR: STATE, SLESS_SHARED_FOLDER: STATE },
    stdio: ["ignore", "inherit", "inherit"],
    onExit() {
      if (existsSync(PID_FILE)) process.exit(1);
    },
  });
  writeConfig(PID_FILE, String(pid));
  await untilSuccess(reconnectSecondNode);
}

/** Its processes go on running, and packets in both directions vanish without an answer. */
export function cutOffSecondNode(): Promise<void> {
  return ip(`link set ${LINK} nomaster`);
}

export function reconnectSecondNode(): Promise<void> {
  return ip(`link set ${LINK} master node up`);
}

/** As a power cut: its processes end, and no peer is told. The Node object stays. */
export async function loseSecondNode(): Promise<void> {
  await cutOffSecondNode();
  const pid = Number(readFileSync(PID_FILE, "utf8"));
  rmSync(PID_FILE);
  process.kill(pid, "SIGTERM");
}
