import { expect } from "bun:test";
import { Tenant } from "#test/server.ts";

/** An installation that release 0.1.20 runs first, and today's code after it. Its address stays the same. */
export interface Site {
  readonly url: string;
  /** The folder is that of `releasedPrograms`. */
  startReleased(folder: string): Promise<void>;
  /** Stops whichever release runs, and starts today's on what it stored. */
  startPresent(): Promise<void>;
  stop(): Promise<void>;
  /** A token that was issued before the upgrade. */
  tokenFor(sub: string): Promise<string>;
  /** Where there is a cluster: a namespace of no tenant's, which the fission provider reaches with a kubeconfig. */
  readonly direct?: {
    provider: { kubeconfig_path: string; namespace: string };
    call(name: string): Promise<Response>;
  };
}

/** The running release says which namespace is the tenant's, so that today's code is not asked. */
export async function signIn(site: Site, sub: string) {
  const token = await site.tokenFor(sub);
  const { status, body } = await new Tenant(site, "", token).api("POST /auth");
  expect(status).toBe(200);
  return new Tenant(site, body.namespace, token);
}
