import { expect } from "bun:test";
import { inTheEnd } from "#test/eventually.ts";
import type { Tenant } from "#test/server.ts";
import type { Change, Door, Session, Shown } from "./door.ts";
import { notShown } from "./gaps.ts";

/** Long enough for a pod to start on a busy node. */
export const soon = <T>(check: () => Promise<T>) => inTheEnd(check, 90_000);

/** The function that one door made, with what it should be by now. */
export class Subject {
  readonly name: string;
  readonly session: Session;
  wanted: Change = {};
  version = 1;

  constructor(
    readonly door: Door,
    readonly tenant: Tenant,
  ) {
    this.name = door.name.replaceAll("_", "-");
    this.session = door.open(tenant);
  }

  /** Its route is not `/<name>`, which an HTTP trigger takes. */
  get path() {
    return `/own/${this.name}`;
  }

  get style() {
    return this.wanted.handler_style === "auto" ? this.door.plainStyle : this.wanted.handler_style;
  }

  async deploy(change: Change) {
    await this.session.deploy({ [this.name]: change });
    this.wanted = { ...this.wanted, ...change };
  }

  async read(): Promise<Shown | undefined> {
    return (await this.session.read([this.name]))[this.name];
  }

  call(path = this.path, init: RequestInit = {}) {
    const headers = { ...this.tenant.authorization, "content-type": "application/json" };
    return this.tenant.call(path, { headers, ...init });
  }

  /** What `reporter` should answer. */
  get report() {
    const { code, env_vars, secret_env_vars } = this.wanted;
    const edition = /edition: "(\w+)"/.exec(code["app.js"])[1];
    return {
      edition,
      style: this.style,
      plain: env_vars.PLAIN,
      secret: secret_env_vars.SECRET,
      built: "yes",
    };
  }

  /** Another replica of the server may learn of a route a little later. */
  async expectToAnswer(path = this.path) {
    await soon(async () => expect(await (await this.call(path)).json()).toEqual(this.report));
  }

  /** Terraform must plan to change exactly the attributes in `drift`. */
  expectShown(shown: Shown | undefined, { by = this.door, drift = [] as string[] } = {}) {
    const { code, secret_env_vars, ...settings } = this.wanted;
    const expected = {
      ...settings,
      secret_env_names: Object.keys(secret_env_vars),
      version: this.version,
      detected_handler_style: this.style,
      ...(shown?.drift && { drift: drift.toSorted() }),
    };
    for (const field of notShown[by.name] ?? []) delete expected[field];
    expect(shown).toEqual(expected);
  }

  async expectCalled(fields: object) {
    await soon(async () => {
      const { body } = await this.tenant.api(`GET /functions/${this.name}/invocations?limit=1000`);
      expect(body.items).toContainEqual(expect.objectContaining({ status: 200, ...fields }));
    });
  }
}
