import { quote } from "#web/functions/test-panel/curl.ts";

/** Shell commands that send the webhook starter a delivery. Without `secret`, they read it from the environment. */
export function signedCall({
  url,
  secret,
  needsToken,
}: {
  url: string;
  secret?: string;
  needsToken: boolean;
}): string {
  const token = needsToken ? ' -H "Authorization: Bearer $SLESS_API_TOKEN"' : "";
  return [
    ...(secret === undefined ? [] : [`WEBHOOK_SECRET=${quote(secret)}`]),
    `body='{"action": "opened"}'`,
    `signature=$(printf %s "$body" | openssl dgst -sha256 -hmac "$WEBHOOK_SECRET" -r | cut -d' ' -f1)`,
    `curl ${quote(url)}${token} -H "X-Hub-Signature-256: sha256=$signature" -d "$body"`,
  ].join("\n");
}
