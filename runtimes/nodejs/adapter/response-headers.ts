import type { ServerResponse } from "node:http";

type Header = [name: string, value: unknown];

/** Changes the headers of an answer as its head is sent, in whichever way the code has set them. */
export function rewriteHeaders(response: ServerResponse, rewrite: (...header: Header) => Header): void {
  // `writeHead` takes an object, a list of pairs, or names and values in turn.
  const rewritten = (headers: unknown): unknown => {
    if (typeof headers !== "object" || headers === null) return headers;
    if (!Array.isArray(headers))
      return Object.fromEntries(Object.entries(headers).map((header) => rewrite(...header)));
    if (Array.isArray(headers[0])) return headers.map(([name, value]) => rewrite(String(name), value));
    return headers.flatMap((name, index) => (index % 2 ? [] : rewrite(String(name), headers[index + 1])));
  };
  const { writeHead } = response;
  response.writeHead = (...parameters: unknown[]) => {
    for (const [name, value] of Object.entries(response.getHeaders())) {
      const [newName, newValue] = rewrite(name, value);
      if (newName !== name) response.removeHeader(name);
      if (newName !== name || newValue !== value) response.setHeader(newName, newValue as string);
    }
    return Reflect.apply(writeHead, response, parameters.map(rewritten));
  };
}

/** With only a kubeconfig there is no gateway to keep an app's redirects under its prefix. */
export function keepRedirectsUnder(prefix: string, response: ServerResponse): void {
  rewriteHeaders(response, (name, value) => {
    const isPath = typeof value === "string" && /^location$/i.test(name) && /^\/(?!\/)/.test(value);
    const leaves = isPath && !`${value.split(/[?#]/, 1)[0]}/`.startsWith(`${prefix}/`);
    return [name, leaves ? prefix + value : value];
  });
}
