import { X509Certificate } from "node:crypto";
import { Problem } from "#support/problem.ts";

export const MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const HANDSHAKE_VERSION = 1;
const PROTOCOL_VERSION = "6";

export interface Address {
  readonly network: "unix" | "tcp";
  readonly address: string;
}

/** Checks that a Terraform we can talk to started this process, and gives the certificate it will present. */
export function acceptLaunch(environment: NodeJS.ProcessEnv): X509Certificate {
  if (environment.TF_PLUGIN_MAGIC_COOKIE !== MAGIC_COOKIE) {
    throw new Problem(
      "bad_request",
      "This program is a provider, which Terraform or OpenTofu starts when it needs it.\n" +
        'Name it under required_providers in your configuration, then run "terraform init".',
    );
  }
  if (!environment.PLUGIN_PROTOCOL_VERSIONS?.split(",").includes(PROTOCOL_VERSION)) {
    throw new Problem(
      "bad_request",
      "This provider needs plugin protocol 6: use Terraform 1.0 or later, or OpenTofu.",
    );
  }
  try {
    return new X509Certificate(environment.PLUGIN_CLIENT_CERT ?? "");
  } catch (cause) {
    throw new Problem(
      "unauthorized",
      "This provider serves only over mutual TLS, and was given no client certificate. Unset TF_DISABLE_PLUGIN_TLS.",
      { cause },
    );
  }
}

/** The handshake line on stdout, which gives Terraform the address and the server's certificate. */
export function handshakeLine({ network, address }: Address, certificate: Buffer): string {
  const unpadded = certificate.toString("base64").replace(/=+$/, "");
  return `${[HANDSHAKE_VERSION, PROTOCOL_VERSION, network, address, "grpc", unpadded].join("|")}\n`;
}
