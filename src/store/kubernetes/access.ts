// The settings for reaching one cluster as one user. The field names are those of a kubeconfig.

export interface Cluster {
  server?: string;
  "certificate-authority"?: string;
  /** All `-data` fields hold PEM. A kubeconfig's base64 is decoded when it is read. */
  "certificate-authority-data"?: string;
  "insecure-skip-tls-verify"?: boolean;
  "tls-server-name"?: string;
  "proxy-url"?: string;
  extensions?: { name?: string; extension?: unknown }[];
}

export interface ExecPlugin {
  apiVersion?: string;
  command?: string;
  args?: string[];
  env?: { name: string; value?: string }[];
  installHint?: string;
  interactiveMode?: string;
  provideClusterInfo?: boolean;
}

export interface User {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  "client-certificate"?: string;
  "client-certificate-data"?: string;
  "client-key"?: string;
  "client-key-data"?: string;
  exec?: ExecPlugin;
  "auth-provider"?: object;
  as?: string;
  "as-uid"?: string;
  "as-groups"?: string[];
  "as-user-extra"?: object;
}

export interface Access {
  cluster: Cluster;
  user: User;
  namespace?: string;
}

export type Environment = Record<string, string | undefined>;

export interface AccessContext {
  environment: Environment;
  /** Called with each token, password and key as soon as it is read. */
  onSecret(secret: string): void;
}
