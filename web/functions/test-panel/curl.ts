export interface CurlRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: string;
  /** The command reads the token from the environment, so that it can be shared. */
  needsToken: boolean;
}

/** One word to a POSIX shell, whatever is in it. */
export function quote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

export function curlCommand({ method, url, headers, body, needsToken }: CurlRequest): string {
  return [
    // Told only `-X HEAD`, curl waits for a body. Without --globoff, it expands brackets and braces.
    `curl ${method === "HEAD" ? "--head" : `-X ${method}`} ${/[[\]{}]/.test(url) ? "--globoff " : ""}${quote(url)}`,
    ...(needsToken ? ['-H "Authorization: Bearer $SLESS_API_TOKEN"'] : []),
    // "Name:" would remove the header.
    ...Object.entries(headers).map(
      ([name, value]) => `-H ${quote(value ? `${name}: ${value}` : `${name};`)}`,
    ),
    // --data would read a file if the body began with @.
    ...(body ? [`--data-raw ${quote(body)}`] : []),
  ].join(" \\\n  ");
}
