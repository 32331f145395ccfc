// Package indexes for Go, Composer and Bundler. Each has one package, whose function puts text in upper case.
import { createHash } from "node:crypto";
import { gemRoutes } from "#test/gems.ts";
import { zipOf } from "#test/v1.ts";
import { NODE_ADDRESS } from "../harness/layout.ts";

const MODULE = "example.test/shout";
const GO_MOD = `module ${MODULE}\n`;
const GO_FILES = {
  [`${MODULE}@v1.0.0/go.mod`]: GO_MOD,
  [`${MODULE}@v1.0.0/shout.go`]: 'package shout\nimport "strings"\nvar Shout = strings.ToUpper\n',
};

function goHashOf(files: Record<string, string>) {
  const lines = Object.entries(files).map(([name, text]) => `${Bun.SHA256.hash(text, "hex")}  ${name}\n`);
  return `h1:${createHash("sha256").update(lines.join("")).digest("base64")}`;
}

/** The files of a module that depends on it. */
export const GO_MODULE = {
  "go.mod": `module hello\n\ngo 1.21\n\nrequire ${MODULE} v1.0.0\n`,
  "go.sum": `${MODULE} v1.0.0 ${goHashOf(GO_FILES)}\n${MODULE} v1.0.0/go.mod ${goHashOf({ "go.mod": GO_MOD })}\n`,
};

/** Runs inside the cluster, where pods can reach it. */
export async function startMirrors() {
  const composerIndex = ({ url }: Request) => {
    const dist = { type: "zip", url: new URL("/shout.zip", url).href };
    const release = { name: "acme/shout", version: "1.0.0", dist, autoload: { files: ["shout.php"] } };
    return Response.json({ packages: { "acme/shout": { "1.0.0": release } } });
  };
  const phpFiles = { "shout/shout.php": "<?php function shout($text) { return strtoupper($text); }" };
  const server = Bun.serve({
    hostname: NODE_ADDRESS,
    port: 0,
    routes: {
      ...(await gemRoutes()),
      "/packages.json": composerIndex,
      "/shout.zip": new Response(await zipOf(phpFiles)),
      [`/${MODULE}/@v/v1.0.0.info`]: Response.json({ Version: "v1.0.0" }),
      [`/${MODULE}/@v/v1.0.0.mod`]: new Response(GO_MOD),
      [`/${MODULE}/@v/v1.0.0.zip`]: new Response(await zipOf(GO_FILES)),
    },
    fetch: () => new Response(null, { status: 404 }),
  });
  const { origin } = server.url;
  return {
    settings: { SLESS_GO_PROXY: origin, SLESS_COMPOSER_REPOSITORY: origin, SLESS_GEM_MIRROR: origin },
    [Symbol.asyncDispose]: () => server.stop(true),
  };
}
