import type { Protection, Protections } from "#backends/local/sandbox/protections.ts";
import type { SandboxStatus } from "#backends/local/sandbox/sandbox.ts";
import { shellWord } from "#support/quoting.ts";
import type { DataDirectory } from "./data-directory.ts";

interface Greeting {
  publicUrl: string;
  token: string;
  example: string;
  exampleFolder: string;
  directory: DataDirectory;
  sandbox: SandboxStatus;
  protections: Protections;
}

const TITLES: Record<keyof Protections, string> = {
  sandbox: "sandbox",
  memory: "memory limit",
  network: "private network",
  ports: "closed ports",
  cpu: "CPU shares",
  disk: "build disk limit",
};

/** What `sless up` prints once it is ready. */
export function greeting({ publicUrl, token, example, exampleFolder, directory, ...rest }: Greeting): string {
  const warning = rest.sandbox.active
    ? ""
    : `\nWARNING: there is no sandbox, because ${rest.sandbox.reason}.\n` +
      "Functions run as plain processes and can read your files, so sless listens on loopback only.\n";
  return `sless is up at ${publicUrl}, with its data in ${directory.path}
${warning}
${summaryOf(rest.protections)}

${example}

Write a function of your own in the console. This link signs you in, so keep it to yourself:

  ${publicUrl}/console/#token=${token}

Or deploy one with Terraform or OpenTofu, in another terminal:

  . ${shellWord(directory.file("env"))}
  cd ${shellWord(exampleFolder)}
  terraform init && terraform apply

Press Ctrl-C to stop.`;
}

function summaryOf(protections: Protections): string {
  const all = Object.entries(protections) as [keyof Protections, Protection][];
  const on = all.filter(([, { state }]) => state === "on").map(([name]) => TITLES[name]);
  const lines = all.flatMap(([name, { state, message, remedy }]) => {
    // Whom the private network covers depends on the settings, so that is always said.
    if (state === "on") return name === "network" ? [`  ${message}`] : [];
    return [`  ${state === "off" ? `No ${TITLES[name]}.` : "WARNING:"} ${message}\n    ${remedy}`];
  });
  return [`Protections that are on: ${on.join(", ")}.`, ...lines].join("\n");
}
