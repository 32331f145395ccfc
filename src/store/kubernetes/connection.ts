import { readFile } from "node:fs/promises";
import { Problem, systemCodeOf } from "#support/problem.ts";
import { pickBy, withoutNullish } from "#support/records.ts";
import type { Access, AccessContext, Cluster, User } from "./access.ts";
import type { Connection, Credentials } from "./client.ts";
import { bearer, keyPair, parseCertificate } from "./credentials.ts";
import { ExecCredentials } from "./exec-plugin.ts";

type CredentialSource = Connection["credentials"];

export async function connectionTo({ cluster, user }: Access, context: AccessContext): Promise<Connection> {
  const server = serverOf(cluster);
  const proxy = proxyOf(cluster, context);
  // As in kubectl, credentials never travel in the clear. `kubectl proxy` needs none.
  if (server.startsWith("http:")) return { server, proxy, credentials: async () => ({}) };

  const ca = await authorityOf(cluster);
  const trust = {
    ca,
    serverName: cluster["tls-server-name"] || undefined,
    rejectUnauthorized: !cluster["insecure-skip-tls-verify"],
  };
  const acting = impersonationOf(user);
  const identity = await identityOf(user, { ...cluster, server, "certificate-authority-data": ca }, context);
  return {
    server,
    proxy,
    async credentials(refused) {
      const { headers, tls } = await identity(refused);
      return { headers: { ...acting, ...headers }, tls: { ...trust, ...tls } };
    },
  };
}

function serverOf({ server = "" }: Cluster): string {
  const url = URL.parse(server.includes("://") ? server : `https://${server}`);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new Problem(
      "invalid",
      "The cluster's address must be like https://10.0.0.1:6443, with no user or password in it.",
    );
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function proxyOf({ "proxy-url": proxy }: Cluster, { onSecret }: AccessContext): string | undefined {
  if (!proxy) return undefined;
  const url = URL.parse(proxy);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new Problem("invalid", "The cluster's proxy-url must be an http or https URL.");
  }
  onSecret(url.password);
  return proxy;
}

async function authorityOf(cluster: Cluster): Promise<string | undefined> {
  const ca = await pemOf(cluster["certificate-authority-data"], cluster["certificate-authority"]);
  if (ca === undefined) return undefined;
  if (cluster["insecure-skip-tls-verify"]) {
    throw new Problem("invalid", "The cluster has a CA certificate and also skips verification. Remove one.");
  }
  parseCertificate(ca, "cluster's CA certificate");
  return ca;
}

async function identityOf(user: User, cluster: Cluster, context: AccessContext): Promise<CredentialSource> {
  const tls = keyPair(
    await pemOf(user["client-certificate-data"], user["client-certificate"]),
    await pemOf(user["client-key-data"], user["client-key"]),
    context,
  );
  const { tokenFile, exec } = user;
  if (tokenFile) return rotatingToken(tokenFile, { tls }, context);

  const headers = user.token ? bearer(user.token, context) : basic(user, context);
  if (headers || tls) return async () => ({ headers, tls });
  if (exec) return new ExecCredentials(exec, cluster, context).get;
  if (user["auth-provider"]) {
    throw new Problem(
      "invalid",
      "The kubeconfig's user has an auth-provider, which is not supported. Use an exec plugin, such as kubelogin.",
    );
  }
  return async () => ({});
}

/** Reading the file for every request costs less than the request, and never leaves a token stale. */
async function rotatingToken(
  path: string,
  others: Credentials,
  context: AccessContext,
): Promise<CredentialSource> {
  let headers = bearer(await readText(path), context);
  return async () => {
    // It can be missing or empty for a moment while it is replaced.
    const token = await readText(path).catch(() => "");
    if (token.trim()) headers = bearer(token, context);
    return { ...others, headers };
  };
}

function basic({ username, password = "" }: User, { onSecret }: AccessContext): Credentials["headers"] {
  if (!username) return undefined;
  const encoded = Buffer.from(`${username}:${password}`).toString("base64");
  for (const secret of [password, encoded]) onSecret(secret);
  return { authorization: `Basic ${encoded}` };
}

function impersonationOf(user: User): Record<string, string> {
  const [group, ...moreGroups] = user["as-groups"] ?? [];
  // Each needs a header line of its own, and `fetch` would join them into one.
  if (moreGroups.length > 0 || Object.keys(user["as-user-extra"] ?? {}).length > 0) {
    throw new Problem("invalid", "Impersonation with as-user-extra, or several as-groups, is not supported.");
  }
  const headers = {
    "impersonate-user": user.as,
    "impersonate-uid": user["as-uid"],
    "impersonate-group": group,
  };
  return pickBy<string>(withoutNullish(headers), Boolean);
}

async function pemOf(data: string | undefined, path: string | undefined): Promise<string | undefined> {
  return data || (path ? await readText(path) : undefined);
}

async function readText(path: string): Promise<string> {
  try {
    return await readFile(path, "utf8");
  } catch (error) {
    // A key that was pasted in place of its path must not appear in the message.
    const shown = /-----|LS0tLS1/.test(path) ? "a path that holds PEM itself" : path;
    throw new Problem("invalid", `Cannot read ${shown}, named for the cluster (${systemCodeOf(error)}).`);
  }
}
