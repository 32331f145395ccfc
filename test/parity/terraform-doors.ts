// The two providers, under the real Terraform.
import { join } from "node:path";
import { writeTree } from "#test/files.ts";
import { workspaceFor } from "#test/scenario.ts";
import type { Tenant } from "#test/server.ts";
import type { ResourceChange } from "#test/terraform.ts";
import { type Change, type Door, renamed, type Session, shownIn } from "./door.ts";

interface ResourceType {
  provider: string;
  type: string;
  /** The attribute that names the code's directory. */
  directory: string;
  /** The attributes that have a name of their own here, by their shared one. */
  names: Record<string, string>;
}

class Workspace implements Session {
  readonly #terraform;
  readonly #functions = new Map<string, Change & { rollback_to?: number }>();
  readonly #imports = new Set<string>();

  constructor(
    private readonly resource: ResourceType,
    private readonly tenant: Tenant,
  ) {
    const { server, token } = tenant;
    const variables = {
      ...{ SLESS_ENDPOINT: server.url, SLESS_API_TOKEN: token },
      ...{ FISSION_ENDPOINT: server.url, FISSION_TOKEN: token },
    };
    this.#terraform = workspaceFor({ variables }, "terraform", resource.provider);
  }

  declare(functions: Record<string, Change>) {
    for (const [name, declared] of Object.entries(functions)) {
      this.#functions.set(name, declared);
      this.#imports.add(name);
    }
  }

  async deploy(changes: Record<string, Change & { rollback_to?: number }>) {
    for (const [name, change] of Object.entries(changes))
      this.#functions.set(name, { ...this.#functions.get(name), rollback_to: undefined, ...change });
    this.#write();
    const { status, output } = await this.#terraform.start("apply", "-auto-approve").finished;
    if (status !== 0) throw new Error(output.slice(output.indexOf("Error:")));
  }

  async read(names: string[]) {
    this.#write();
    const { changes } = await this.#terraform.savePlan();
    const found = changes.filter(({ change }) => names.includes(change.before?.name as string));
    return Object.fromEntries(found.map(({ change }) => [change.before.name, this.#shown(change)]));
  }

  async remove(names: string[]) {
    // Terraform destroys only what is in its state.
    if (names.some((name) => this.#imports.has(name))) await this.deploy({});
    for (const name of names) {
      this.#functions.delete(name);
      this.#imports.delete(name);
    }
    await this.deploy({});
  }

  #shown({ actions, before, after }: ResourceChange["change"]) {
    const { names, directory } = this.resource;
    const shared = Object.fromEntries(Object.entries(names).map(([name, own]) => [own, name]));
    const differing = Object.entries(after).filter(([name, value]) => !Bun.deepEquals(before[name], value));
    const drift = differing.map(([name]) => (name === directory ? "code" : (shared[name] ?? name)));
    return {
      ...shownIn({ ...renamed(before, shared), secret_env_names: Object.keys(before.secret_env_vars ?? {}) }),
      // A plan that replaces the function, or changes only what is computed, must not pass for an empty one.
      drift:
        actions.join() === "no-op" || (actions.join() === "update" && drift.length > 0)
          ? drift.sort()
          : actions,
    };
  }

  #write() {
    const { type, directory, names } = this.resource;
    const resources = [...this.#functions].map(([name, { code = {}, ...settings }]) => {
      writeTree(join(this.#terraform.directory, name), code);
      return [name, { name, [directory]: name, ...renamed(settings, names) }];
    });
    const imports = [...this.#imports].map((name) => ({
      to: `${type}.${name}`,
      id: `${this.tenant.namespace}/${name}`,
    }));
    const configuration = {
      ...(resources.length > 0 && { resource: { [type]: Object.fromEntries(resources) } }),
      ...(imports.length > 0 && { import: imports }),
    };
    this.#terraform.write({ "main.tf.json": JSON.stringify(configuration) });
  }
}

class SlessWorkspace extends Workspace {
  rollBack(name: string, version: number) {
    return this.deploy({ [name]: { rollback_to: version } });
  }
}

export const slessProvider: Door = {
  name: "sless_function",
  plainStyle: "event",
  open: (tenant) =>
    new SlessWorkspace(
      {
        provider: "sless",
        type: "sless_function",
        directory: "source_dir",
        names: { max_scale: "replicas" },
      },
      tenant,
    ),
};

export const fissionProvider: Door = {
  name: "fission_simple_function",
  plainStyle: "fission",
  open: (tenant) =>
    new Workspace(
      {
        provider: "fission",
        type: "fission_simple_function",
        directory: "code_dir",
        names: { route: "url" },
      },
      tenant,
    ),
};
