import type { LanguageName } from "#languages/index.ts";

export interface Login {
  username: string;
  password: string;
}

export interface PodsSettings {
  /** Such as `registry.example.com/sless`. Each tenant's images go in a repository below it. */
  registry: string;
  isRegistryInsecure: boolean;
  /** Only builds get this one. */
  pushLogin?: Login;
  pullLogin?: Login;
  baseImages: Record<LanguageName, string>;
  /** It needs a shell, tar and crane. */
  craneImage: string;
  buildNamespace: string;
  buildsAtOnce: number;
  buildDiskMb: number;
  /** For installers, such as the address of a package mirror. Tenants' install scripts see it. */
  buildEnv: Record<string, string>;
  idleMs: number;
  /** How long an image or code stays once nothing names it. */
  sweepAfterMs: number;
  /** Given when the installation has no public URL, so that each route needs an Ingress. */
  ingress?: { namespace: string; service: string; host?: string; className?: string };
}
