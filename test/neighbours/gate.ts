import { expect } from "bun:test";
import { eventually } from "#test/eventually.ts";

/** A listener that holds each function that asks it, so that a test knows which calls are under way. */
export function startGate() {
  const arrived: string[] = [];
  const opened = Promise.withResolvers<void>();
  const server = Bun.serve({
    ...{ hostname: "127.0.0.1", port: 0, idleTimeout: 0 },
    async fetch(request) {
      arrived.push(new URL(request.url).search.slice(1));
      await opened.promise;
      return new Response("through");
    },
  });
  return {
    url: server.url.href,
    arrived,
    holds: (count: number) => eventually(() => expect(arrived).toHaveLength(count), 100_000),
    open: opened.resolve,
    [Symbol.asyncDispose]: () => server.stop(true),
  };
}

/** Each fetches the URL in the header `x-fetch`, and answers with what it got. */
export const fetchers = {
  nodejs: `module.exports = async ({ request }) => ({ status: 200, body: await (await fetch(request.get("x-fetch"))).text() });`,
  php: `<?php function handler($context) {
    $options = stream_context_create(["http" => ["ignore_errors" => true, "timeout" => 120]]);
    $url = $context["request"]->getHeaderLine("x-fetch");
    return $url ? file_get_contents($url, false, $options) : "inner";
  }`,
  ruby: `require "net/http"\ndef handler(context) = Net::HTTP.get(URI(context.env["HTTP_X_FETCH"]))`,
  perl: `use HTTP::Tiny; return sub { HTTP::Tiny->new->get(shift->header("x-fetch"))->{content} };`,
};

export function fetching(url: string, signal?: AbortSignal): RequestInit {
  return { headers: { "x-fetch": url }, signal };
}

export async function create(tenant, language: string, code: string, settings: object = {}) {
  const { status, body } = await tenant.api("POST /functions", { name: "f", language, code, ...settings });
  expect(status, body.error).toBe(201);
  const fn = await tenant.settled("f");
  expect(fn).toMatchObject({ status: "ready", buildError: null });
  return fn;
}

/** Oldest first. */
export async function historyOf(tenant) {
  return (await tenant.api("GET /functions/f/invocations")).body.items.reverse();
}
