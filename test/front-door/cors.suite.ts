import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import type { Tenant } from "#test/server.ts";
import type { Tool } from "#test/tools.ts";

/** Each allows the origin and the method that it is asked about, and names the method that it was called with. */
export const corsHandlers: [language: string, tools: Tool[], code: string][] = [
  [
    "nodejs",
    [],
    `module.exports = ({ request: { headers, method } }) => ({ body: method, headers: {
    "Access-Control-Allow-Origin": headers.origin, "access-control-allow-methods": headers["access-control-request-method"] ?? "none" } });`,
  ],
  [
    "nodejs",
    [],
    `require("http").createServer(({ headers, method }, response) => response.writeHead(200, [
    "Access-Control-Allow-Origin", headers.origin, "Access-Control-Allow-Methods", headers["access-control-request-method"] ?? "none",
  ]).end(method)).listen(3000);`,
  ],
  [
    "python",
    ["python3"],
    `from flask import request
def main():
    allowed = request.headers.get("Access-Control-Request-Method", "none")
    return request.method, 200, {"Access-Control-Allow-Origin": request.origin, "Access-Control-Allow-Methods": allowed}
`,
  ],
  [
    "go",
    ["go", "cc"],
    `func Handler(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	w.Header().Set("Access-Control-Allow-Methods", append(r.Header["Access-Control-Request-Method"], "none")[0])
	fmt.Fprint(w, r.Method)
}
`,
  ],
  [
    "php",
    ["php"],
    `<?php function handler($context) { $request = $context["request"]; return ["body" => $request->getMethod(), "headers" => [
    "Access-Control-Allow-Origin" => $request->getHeaderLine("origin"),
    "Access-Control-Allow-Methods" => $request->getHeaderLine("access-control-request-method") ?: "none"]]; }`,
  ],
  [
    "ruby",
    ["ruby"],
    `def handler(context)
  env = context.request.env
  allowed = env["HTTP_ACCESS_CONTROL_REQUEST_METHOD"] || "none"
  [200, { "Access-Control-Allow-Origin" => env["HTTP_ORIGIN"], "Access-Control-Allow-Methods" => allowed }, [env["REQUEST_METHOD"]]]
end
`,
  ],
  [
    "perl",
    ["dancer2", "twiggy"],
    `use Dancer2;
return sub {
    response_header "Access-Control-Allow-Origin" => request->header("Origin");
    response_header "Access-Control-Allow-Methods" => request->header("Access-Control-Request-Method") // "none";
    halt(request->method) if request->method eq "OPTIONS";
    request->method;
};`,
  ],
];

export async function expectCors(url: string) {
  const origin = "https://page.example";
  const answerTo = async (method: string, more = {}) => {
    const response = await fetch(url, { method, headers: { origin, ...more } });
    const allowed = ["origin", "methods"].map((name) => response.headers.get(`access-control-allow-${name}`));
    return [await response.text(), ...allowed];
  };
  expect(await answerTo("OPTIONS", { "access-control-request-method": "PUT" })).toEqual([
    "OPTIONS",
    origin,
    "PUT",
  ]);
  expect(await answerTo("PUT")).toEqual(["PUT", origin, "none"]);
}

export function corsTest(signUp: () => Promise<Tenant>, language: string, code: string) {
  test(`a ${language} function answers a preflight, and its CORS headers arrive`, async () => {
    const tenant = await signUp();
    await tenant.api("POST /functions", { name: "f", language, code, methods: ["PUT", "OPTIONS"] });
    const { url, buildError } = await tenant.settled("f", 540_000);
    expect(buildError).toBeNull();
    await eventually(() => expectCors(url));
  }, 600_000);
}
