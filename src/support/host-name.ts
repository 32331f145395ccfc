import { isIP } from "node:net";
import { domainToASCII } from "node:url";
import { say } from "./messages/index.ts";
import { isDnsSubdomain } from "./names.ts";

/** The proof's own label must fit before it. */
const LONGEST = 253 - "_sless.".length;

/** The one spelling of a host: in lower case and Punycode. It is empty if the text is no host's name. */
export function canonicalHost(text: string): string {
  const host = /[\s/:@?#\\%]/.test(text) ? "" : domainToASCII(text).replace(/\.$/, "");
  return isDnsSubdomain(host) ? host : "";
}

/** What is wrong with the text as a custom domain, if anything is. */
export function validateHost(text: string): string | undefined {
  if (text.includes("*")) return say("host_is_wildcard");
  const host = canonicalHost(text);
  if (isIP(host)) return say("host_is_address");
  if (!host.includes(".")) return say("host_not_full_name");
  return host.length > LONGEST ? say("too_long", { limit: LONGEST }) : undefined;
}
