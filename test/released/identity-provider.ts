import { exportJWK, generateKeyPair, SignJWT } from "jose";

const [ISSUER, AUDIENCE] = ["https://identity.test", "sless"];

/** Issues tokens, and publishes their key on loopback. */
export async function startIdentityProvider() {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const keys = [await exportJWK(publicKey)];
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => Response.json({ keys }) });
  return {
    settings: { SLESS_JWKS_URL: server.url.href, SLESS_TOKEN_ISSUER: ISSUER, SLESS_TOKEN_AUDIENCE: AUDIENCE },
    tokenFor: (sub: string) =>
      new SignJWT({ sub, iss: ISSUER, aud: AUDIENCE })
        .setProtectedHeader({ alg: "ES256" })
        .setExpirationTime("1h")
        .sign(privateKey),
    [Symbol.asyncDispose]: () => server.stop(true),
  };
}
