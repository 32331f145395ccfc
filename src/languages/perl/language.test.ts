import { expect, test } from "bun:test";
import { bundleOf } from "#bundle/index.ts";
import { bundleOfTree } from "#test/server.ts";
import { perl } from "./language.ts";

test("the files come back from the one that is deployed, byte for byte", () => {
  const bundle = bundleOf([
    { path: "main.pl", content: Buffer.from("\uFEFF1;\r\n__DATA__\n'@{[ die ]}"), executable: true },
    { path: "dätä/$x.bin", content: Buffer.from([0, 255, 128]), executable: false },
  ]);
  expect(perl.fromBare(perl.adapt(bundle, "main.pl").bare)).toEqual(bundle);
  expect(perl.fromBare(Buffer.from("sub {};\n__DATA__\n[]"))).toBeUndefined();
});

test("the entrypoint is a file", () => {
  const code = bundleOfTree({ "a.pl": "", "b.pl": "" });
  expect(perl.entrypointOf(code, "b")).toBe("b.pl");
  expect(perl.entrypointOf(bundleOfTree({ "a.pl": "", "handler.pl": "" }))).toBe("handler.pl");
  expect([undefined, "app", "bin/app.pl"].map((given) => perl.sourceFile(given))).toEqual([
    "main.pl",
    "app.pl",
    "bin/app.pl",
  ]);
  expect(() => perl.entrypointOf(code)).toThrow("a.pl, b.pl. Set the entrypoint");
  expect(() => perl.entrypointOf(code, "c.pl")).toThrow("matches no file");
  expect(() => perl.entrypointOf(code, "../a.pl")).toThrow("is not valid");
});
