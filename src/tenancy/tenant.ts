import { sha256Hex } from "#support/sha256.ts";

export interface Tenant {
  sub: string;
  id: string;
  namespace: string;
}

/** Derives tenants from the subjects of tokens. No table is needed to get from one to the other. */
export class TenantNames {
  readonly #prefixes: string[];

  constructor(private readonly prefix: string) {
    this.#prefixes = [prefix, "fission-", "sless-"];
  }

  tenantOf(sub: string): Tenant {
    const id = sha256Hex(sub).slice(0, 16);
    return { sub, id, namespace: this.prefix + id };
  }

  /** The namespace that a URL means, in any spelling, or nothing if it is no tenant's. */
  namespaceMeantBy(spelling: string): string | undefined {
    const id = spelling.slice(-16);
    return isId(id) && this.#prefixes.includes(spelling.slice(0, -16)) ? this.prefix + id : undefined;
  }

  /** An operator may name a tenant by its namespace, its id or its subject. */
  namespaceNamedBy(text: string): string {
    return isId(text) ? this.prefix + text : (this.namespaceMeantBy(text) ?? this.tenantOf(text).namespace);
  }
}

function isId(text: string): boolean {
  return /^[0-9a-f]{16}$/.test(text);
}
