// With only a kubeconfig there is no gateway to keep an app's redirects under its prefix.
import type { ServerResponse } from "node:http";

export function keepRedirectsUnder(prefix: string, response: ServerResponse): void {
  const moved = (name: unknown, value: unknown): unknown => {
    const isPath = typeof value === "string" && /^location$/i.test(String(name)) && /^\/(?!\/)/.test(value);
    return isPath && !`${value.split(/[?#]/, 1)[0]}/`.startsWith(`${prefix}/`) ? prefix + value : value;
  };
  // `writeHead` takes an object, a list of pairs, or names and values in turn.
  const movedIn = (headers: unknown): unknown => {
    if (typeof headers !== "object" || headers === null) return headers;
    if (Array.isArray(headers))
      return headers.map((item, index) =>
        index % 2 === 1 && !Array.isArray(headers[0]) ? moved(headers[index - 1], item) : movedIn(item),
      );
    return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, moved(name, value)]));
  };
  const { writeHead } = response;
  response.writeHead = (...parameters: unknown[]) => {
    const location = response.getHeader("location");
    if (typeof location === "string") response.setHeader("location", String(moved("location", location)));
    return Reflect.apply(writeHead, response, parameters.map(movedIn));
  };
}
