import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "./files.ts";

export type Certificate = ReturnType<typeof issueCertificate>;

/** A new key and its certificate. Without an issuer it is an authority. */
export function issueCertificate(
  subject: string,
  { issuer, names }: { issuer?: { certPath: string; keyPath: string }; names?: string } = {},
) {
  const directory = scratchDirectory({ "openssl.cnf": "[req]\ndistinguished_name = name\n[name]\n" });
  const [certPath, keyPath] = [join(directory, "tls.crt"), join(directory, "tls.key")];
  const { success, stderr } = Bun.spawnSync([
    ...["openssl", "req", "-x509", "-days", "2", "-nodes", "-config", join(directory, "openssl.cnf")],
    ...["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"],
    ...["-subj", subject, "-keyout", keyPath, "-out", certPath],
    ...["-addext", `basicConstraints=critical,CA:${issuer ? "FALSE" : "TRUE"}`],
    ...(issuer ? ["-CA", issuer.certPath, "-CAkey", issuer.keyPath] : []),
    ...(names ? ["-addext", `subjectAltName=${names}`] : []),
  ]);
  if (!success) throw new Error(`openssl failed: ${stderr}`);
  return { certPath, keyPath, cert: readFileSync(certPath, "utf8"), key: readFileSync(keyPath, "utf8") };
}
