// The ways to deploy, behind one interface, so that one suite runs on every backend.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { scratchDirectory, type Tree } from "#test/files.ts";
import { type Target, workspaceFor } from "#test/scenario.ts";
import { runSless, type Tenant } from "#test/server.ts";
import { V1 } from "#test/v1.ts";

export interface Deployment {
  runtime: string;
  code: Tree;
  /** The `handler_style` setting. */
  style?: string;
}

export interface Deployed extends AsyncDisposable {
  url: string;
  style: string;
  /** All that the user was warned of. */
  warnings: string;
}

export interface Door {
  /** What `auto` makes of a function that gives no other clue. */
  plainStyle: "fission" | "event";
  /** Rejects with what the user is told, if the deploy is red. */
  deploy(deployment: Deployment): Promise<Deployed>;
}

const newName = () => `s${randomBytes(4).toString("hex")}`;

/** `sless deploy DIR`, with no flag unless a style is set. */
export function commandLine(signUp: () => Promise<Tenant>): Door {
  return {
    plainStyle: "fission",
    async deploy({ code, style }) {
      const [tenant, name] = [await signUp(), newName()];
      const files = Object.entries(code).map(([path, content]) => [`${name}/${path}`, content]);
      const directory = join(scratchDirectory(Object.fromEntries(files)), name);
      const { status, stdout, stderr } = await runSless(
        ["deploy", directory, ...(style ? ["--handler-style", style] : [])],
        { SLESS_ENDPOINT: tenant.server.url, SLESS_API_TOKEN: tenant.token },
      );
      const remove = async () => void (await tenant.api(`DELETE /functions/${name}`));
      if (status !== 0) return remove().then(() => Promise.reject(new Error(stderr)));
      const { body } = await tenant.api(`GET /functions/${name}`);
      const warnings = stderr.match(/^Warning.*/gm)?.join("\n") ?? "";
      return { url: stdout.trim(), style: body.handler_style, warnings, [Symbol.asyncDispose]: remove };
    },
  };
}

/** A Service of `/v1`. */
export function slessApi(signUp: () => Promise<Tenant>): Door {
  return {
    plainStyle: "event",
    async deploy({ runtime, code, style }) {
      const [v1, path] = [await V1.of(await signUp()), `/services/${newName()}`];
      const remove = async () => void (await v1.send(`DELETE ${path}`));
      await v1.send("POST /services", { name: path.split("/")[2], runtime, handler_style: style }, code);
      const view = await v1.settled(path, 500_000);
      if (view.phase !== "Ready") return remove().then(() => Promise.reject(new Error(view.message)));
      const warnings = view.warnings?.join("\n") ?? "";
      return { url: view.url, style: view.detected_handler_style, warnings, [Symbol.asyncDispose]: remove };
    },
  };
}

export interface TerraformSite extends Target {
  baseUrl: string;
  provider: object;
}

/** A `fission_simple_function`, with a token or a kubeconfig. */
export function terraform(site: () => TerraformSite): Door {
  return {
    plainStyle: "fission",
    async deploy({ runtime, code, style }) {
      const [workspace, name] = [workspaceFor(site()), newName()];
      const it = { name, runtime, code_dir: "code", url: `/${name}/*`, handler_style: style };
      const configuration = {
        provider: { fission: site().provider },
        resource: { fission_simple_function: { it } },
      };
      workspace.write({
        ...Object.fromEntries(Object.entries(code).map(([path, content]) => [`code/${path}`, content])),
        "main.tf.json": JSON.stringify(configuration),
      });
      const output = await workspace.apply();
      return {
        url: `${site().baseUrl}/${name}`,
        style: workspace.resources["fission_simple_function.it"].detected_handler_style,
        warnings: /Warning: (?!Provider development).*/.exec(output)?.[0] ?? "",
        [Symbol.asyncDispose]: async () => void (await workspace.succeed("destroy", "-auto-approve")),
      };
    },
  };
}
