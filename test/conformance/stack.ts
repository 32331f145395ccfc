import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { languageNamed } from "#languages/index.ts";
import type { Tree } from "#test/files.ts";
import { workspaceFor } from "#test/scenario.ts";
import type { Terraform } from "#test/terraform.ts";
import { openSite, type Site } from "./site.ts";

interface Plain {
  language?: string;
  code: Tree;
  entrypoint?: string;
  /** Further attributes of the Package, and of the Function. */
  pkg?: object;
  fn?: object;
}

/**
 * One Terraform configuration, to which every suite adds its functions, so that a few applies serve them all.
 * Each name and path starts with a random word, since a cluster may be shared.
 */
export class Stack {
  readonly id = `c${randomBytes(3).toString("hex")}`;
  site: Site;
  terraform: Terraform;
  readonly #resources: Record<string, Record<string, object>> = {};
  readonly #code = new Map<string, Tree>();

  async open() {
    this.site = await openSite();
    this.terraform = workspaceFor(this.site);
  }

  name(name: string) {
    return `${this.id}-${name}`;
  }

  path(path: string) {
    return `/${this.id}${path}`;
  }

  /** Declares or replaces a resource, and answers with a reference to its name. */
  resource(type: string, name: string, attributes: object) {
    this.#resources[`fission_${type}`] ??= {};
    this.#resources[`fission_${type}`][name] = { name: this.name(name), ...attributes };
    return `\${fission_${type}.${name}.name}`;
  }

  route(name: string, { url, prefix, ...attributes }: Record<string, unknown>) {
    const where = prefix ? { prefix: this.path(`${prefix}`) } : { url: this.path(`${url}`) };
    this.resource("http_trigger", name, { ...where, ...attributes });
  }

  /** A Package and a Function of Fission's own kind, at `/<name>`. Answers with a reference to the Function. */
  plain(name: string, { language = "nodejs", code, entrypoint, pkg, fn }: Plain) {
    const environment = this.#environment(language);
    const source_dir = this.#folder(name, code);
    const package_name = this.resource("package", name, { environment, source_dir, ...pkg });
    const reference = this.resource("function", name, { environment, package_name, entrypoint, ...fn });
    this.route(name, { url: `/${name}`, function: reference, methods: ["GET", "POST"] });
    return reference;
  }

  /** A simple function at `/<name>`. Answers with a reference to it. */
  simple(name: string, code: Tree, attributes: object = {}) {
    return this.resource("simple_function", name, {
      runtime: "nodejs",
      code_dir: this.#folder(name, code),
      url: this.path(`/${name}`),
      methods: ["GET", "POST"],
      ...attributes,
    });
  }

  /** Applies what has been declared. */
  async apply() {
    this.#write();
    return this.terraform.succeed("apply", "-auto-approve");
  }

  /** Expects the apply to fail, and answers with what Terraform said. */
  async failToApply() {
    this.#write();
    return this.terraform.fail("apply", "-auto-approve");
  }

  call(path: string, init?: RequestInit) {
    return fetch(this.site.baseUrl + this.path(path), { redirect: "manual", ...init });
  }

  /** The status and the text of an answer. */
  async reply(path: string, init?: RequestInit): Promise<[number, string]> {
    const response = await this.call(path, init);
    return [response.status, await response.text()];
  }

  async json(path: string, init?: RequestInit) {
    const [status, text] = await this.reply(path, init);
    if (status !== 200) throw new Error(`${path} answered ${status}: ${text}`);
    return JSON.parse(text);
  }

  #environment(name: string) {
    const { image, builderImage, environmentVersion: version } = languageNamed(name);
    const poolsize = version === 1 ? undefined : 2;
    return this.resource("environment", name, {
      image,
      builder_image: builderImage || undefined,
      version,
      poolsize,
    });
  }

  #folder(name: string, code: Tree) {
    this.#code.set(`code/${name}`, code);
    return `code/${name}`;
  }

  #write() {
    rmSync(join(this.terraform.directory, "code"), { recursive: true, force: true });
    for (const [folder, tree] of this.#code) {
      const files = Object.entries(tree).map(([path, content]) => [`${folder}/${path}`, content]);
      this.terraform.write(Object.fromEntries(files));
    }
    const configuration = { provider: { fission: this.site.provider }, resource: this.#resources };
    this.terraform.write({ "main.tf.json": JSON.stringify(configuration, null, 2) });
  }
}
