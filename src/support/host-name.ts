import { isIP } from "node:net";
import { domainToASCII } from "node:url";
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
  if (text.includes("*")) return "cannot be a wildcard. Add each host by itself";
  const host = canonicalHost(text);
  if (isIP(host)) return "must be a name, and not an address";
  if (!host.includes("."))
    return "must be a host's full name, such as shop.example.com, with no scheme, port or path";
  return host.length > LONGEST ? `must be at most ${LONGEST} characters` : undefined;
}
