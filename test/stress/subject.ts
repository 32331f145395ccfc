import { expect } from "bun:test";
import { randomBytes } from "node:crypto";
import type { Tenant } from "#test/server.ts";
import { handling, V1 } from "#test/v1.ts";

/** Stands for the version of a function that does not exist. */
export const ABSENT = 0;

/** Random, so that it is still too large for a Package once it is zipped. */
const BALLAST = randomBytes(300_000).toString("base64");

interface Reply {
  status: number;
  body?: { error?: string };
}

/** A function that answers with its tenant, its name and its version, and one API's way to change it. */
export abstract class Subject {
  constructor(
    readonly tenant: Tenant,
    readonly name: string,
  ) {}

  abstract create(version: number, isLarge?: boolean): Promise<Reply>;
  abstract update(version: number, isLarge?: boolean): Promise<Reply>;
  abstract remove(): Promise<Reply>;
  /** Waits for whatever was accepted to take effect, and says whether the function exists. */
  abstract settle(): Promise<boolean>;

  change(from: number, to: number, isLarge = false) {
    if (to === ABSENT) return this.remove();
    return from === ABSENT ? this.create(to, isLarge) : this.update(to, isLarge);
  }

  /** The version that answers a call. Any other answer than this function's own, or a 404, is thrown. */
  async answering() {
    const response = await this.tenant.call(`/${this.name}`);
    const text = await response.text();
    if (response.status === 404) return ABSENT;
    const version = Number(/ v(\d+)/.exec(text)?.[1]);
    if (response.ok && text.replaceAll('"', "") === this.signature(version)) return version;
    throw new Error(`${this} answered ${response.status} ${text}`);
  }

  toString() {
    return `${this.tenant.namespace}/${this.name}`;
  }

  protected signature(version: number) {
    return `${this} v${version}`;
  }
}

class ConsoleSubject extends Subject {
  create(version: number, isLarge = false) {
    const files = this.#files(version, isLarge);
    return this.tenant.api("POST /functions", { name: this.name, language: "nodejs", files });
  }

  update(version: number, isLarge = false) {
    return this.tenant.api(`PUT /functions/${this.name}/code`, { files: this.#files(version, isLarge) });
  }

  remove() {
    return this.tenant.api(`DELETE /functions/${this.name}`);
  }

  async settle() {
    const { status, body } = await this.tenant.api(`GET /functions/${this.name}`);
    if (status !== 404) expect(body).toMatchObject({ status: "ready" });
    return status !== 404;
  }

  #files(version: number, isLarge: boolean) {
    return { "index.js": `module.exports = () => "${this.signature(version)}"`, ...ballast(isLarge) };
  }
}

/** Half of its answer is in its code and half in a secret, so a version that is half-made shows. */
class V1Subject extends Subject {
  constructor(
    private readonly v1: V1,
    name: string,
  ) {
    super(v1.tenant, name);
  }

  create(version: number, isLarge = false) {
    return this.#send("POST /functions", version, isLarge);
  }

  update(version: number, isLarge = false) {
    return this.#send(`PUT /functions/${this.name}`, version, isLarge);
  }

  remove() {
    return this.v1.send(`DELETE /functions/${this.name}`);
  }

  async settle() {
    for (const deadline = Date.now() + 120_000; ; await Bun.sleep(25)) {
      const { status, body } = await this.v1.send(`GET /functions/${this.name}?wait=1`);
      if (status === 404) return false;
      if (status === 200 && !body.settled && Date.now() < deadline) continue;
      expect(body).toMatchObject({ phase: "Ready", settled: true });
      return true;
    }
  }

  #send(route: string, version: number, isLarge: boolean) {
    const fields = { name: this.name, runtime: "nodejs", secret_env_vars: { VERSION: `v${version}` } };
    const code = handling(`process.env.VERSION === "v${version}" ? "${this.signature(version)}" : "mixed"`);
    return this.v1.send(route, fields, { ...code, ...ballast(isLarge) });
  }
}

function ballast(isLarge: boolean) {
  return isLarge ? { "ballast.txt": BALLAST } : {};
}

/** One for each API, neither deployed yet. Every tenant's have the same names and routes. */
export async function subjectsOf(tenant: Tenant): Promise<Subject[]> {
  const v1 = await V1.of(tenant);
  await v1.apply("/triggers/route", { type: "http", function_ref: "by-v1" });
  return pairOf(v1);
}

/** The same two, for a tenant whose trigger must be there already. */
export async function subjectsThere(tenant: Tenant): Promise<Subject[]> {
  return pairOf(await V1.of(tenant));
}

function pairOf(v1: V1) {
  return [new ConsoleSubject(v1.tenant, "by-console"), new V1Subject(v1, "by-v1")];
}

export function expectAccepted({ status, body }: Reply) {
  if (status >= 300) throw new Error(`A change was refused: ${status} ${body?.error}`);
}

/** Makes a change, and waits until it has taken effect. */
export async function deploy(subject: Subject, from: number, to: number, isLarge = false) {
  expectAccepted(await subject.change(from, to, isLarge));
  expect(await subject.settle()).toBe(to !== ABSENT);
}

/** All that one machine keeps for a tenant, but for the trigger of `subjectsOf`. */
export async function belongingsOf(tenant: Tenant) {
  const uploads = new Bun.Glob(`uploads/${tenant.namespace}/**`).scanSync(tenant.server.dataDirectory);
  return [...(await tenant.stored()), ...uploads].filter((name) => name !== "triggers/route");
}
