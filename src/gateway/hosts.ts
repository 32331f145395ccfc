// Which hosts are functions' own: those under the apps domain, and the custom domains that have been proved.

import { appUrlOf } from "#functions/app-host.ts";
import type { ObjectKey } from "#store/store.ts";

/** The function that has a host to itself. */
export interface Site {
  namespace: string;
  /** Its name as `labelOf` gives it. */
  label: string;
}

export interface HostsOptions {
  publicUrl: string;
  appsDomain?: string;
  names: { namespaceNamedBy(id: string): string };
  domains: ReadonlyMap<string, Site>;
}

const TENANT_ID_LENGTH = 16;
const APP_LABEL = /^([^.]+)-([0-9a-f]{16})$/;

export function isAtOrUnder(domain: string, hostname: string): boolean {
  return hostname === domain || hostname.endsWith(`.${domain}`);
}

export class Hosts {
  /** The console's and the APIs'. */
  readonly publicHostname: string;
  readonly #publicUrl: URL;
  readonly #isHttps: boolean;
  readonly #suffix?: string;

  constructor(private readonly options: HostsOptions) {
    this.#publicUrl = new URL(options.publicUrl);
    this.publicHostname = this.#publicUrl.hostname;
    this.#isHttps = this.#publicUrl.protocol === "https:";
    this.#suffix = options.appsDomain && `.${options.appsDomain}`;
  }

  siteAt(hostname: string): Site | undefined {
    if (hostname === this.publicHostname) return undefined;
    return this.#appSiteAt(hostname) ?? this.options.domains.get(hostname);
  }

  /** The URL of each of a tenant's functions, with `*` for its name. There is none without an apps domain. */
  appUrlPatternOf(namespace: string): string | null {
    return this.#suffix ? this.urlAt(`*-${namespace.slice(-TENANT_ID_LENGTH)}${this.#suffix}`) : null;
  }

  appUrlOf({ namespace, name }: ObjectKey): string | null {
    return appUrlOf(this.appUrlPatternOf(namespace), name);
  }

  /** With the scheme and the port of the public URL. */
  urlAt(hostname: string): string {
    const { protocol, port } = this.#publicUrl;
    return `${protocol}//${hostname}${port && `:${port}`}`;
  }

  /** Whether the public URL says that callers reach this host by HTTPS, whatever a proxy in front leaves unsaid. */
  isHttps(hostname: string): boolean {
    return this.#isHttps && (hostname === this.publicHostname || this.#appSiteAt(hostname) !== undefined);
  }

  /** Whether a cookie for this domain would reach the console, or a host of another tenant's. */
  isShared(domain: string, namespace: string): boolean {
    const { appsDomain, domains } = this.options;
    if ([this.publicHostname, appsDomain].some((own) => own && isAtOrUnder(domain, own))) return true;
    return domains
      .entries()
      .some(([host, site]) => site.namespace !== namespace && isAtOrUnder(domain, host));
  }

  #appSiteAt(hostname: string): Site | undefined {
    if (!this.#suffix || !hostname.endsWith(this.#suffix)) return undefined;
    const [, label, id] = APP_LABEL.exec(hostname.slice(0, -this.#suffix.length)) ?? [];
    return label && id ? { namespace: this.options.names.namespaceNamedBy(id), label } : undefined;
  }
}
