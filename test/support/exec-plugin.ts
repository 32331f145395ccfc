import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory, writeTree } from "./files.ts";

export const EXEC_V1 = "client.authentication.k8s.io/v1";

/** A credential plugin that prints what it was last told to, and records its runs. */
export class TestPlugin {
  readonly directory = scratchDirectory();
  readonly command = join(this.directory, "plugin");

  constructor(script = 'cat "$here/answer"') {
    const record = 'here=$(dirname "$0")\nprintf "%s\\n" "$KUBERNETES_EXEC_INFO" >>"$here/runs"';
    writeTree(this.directory, { plugin: `#!/bin/sh\n${record}\n${script}\n` });
    chmodSync(this.command, 0o755);
  }

  issue(status: object, apiVersion = EXEC_V1) {
    writeTree(this.directory, { answer: JSON.stringify({ kind: "ExecCredential", apiVersion, status }) });
    return this;
  }

  /** What each run was told in KUBERNETES_EXEC_INFO. */
  get runs() {
    const path = join(this.directory, "runs");
    const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }
}
