import { expect, test } from "bun:test";
import * as tf from "./index.ts";
import { objectType } from "./schema.ts";
import { Secrets } from "./secrets.ts";

function scrub(text: string, ...known: string[]) {
  const secrets = new Secrets();
  for (const secret of known) secrets.add(secret);
  return secrets.scrub(text).replaceAll("(sensitive value)", "#");
}

test("a long secret is hidden anywhere, however it was encoded", () => {
  const secret = 'pass "word"';
  const text = `x${secret}x ${JSON.stringify(secret)} ${btoa(secret)} ${encodeURIComponent(secret)}`;
  expect(scrub(text, secret)).toBe('x#x "#" # #');
});

test("overlapping secrets leave nothing showing", () => {
  expect(scrub("<abcdefghijkl>", "abcdefgh", "efghijkl")).toBe("<#>");
});

test("short secrets do not mangle the message", () => {
  expect(scrub("the pass is not a password", "pass")).toBe("the # is not a password");
  expect(scrub('a bad value "a" on line 1', "a", "1", "", " ")).toBe('a bad value "#" on line 1');
});

test("everything under a sensitive attribute is secret, and nothing else", () => {
  const secrets = new Secrets();
  const type = objectType({ name: tf.string(""), env: tf.map("", tf.element.string(), { sensitive: true }) });
  secrets.collect(type, { name: "visible", env: { TOKEN: "hidden", LATER: tf.UNKNOWN } });
  expect(secrets.scrub("visible TOKEN hidden")).toBe("visible TOKEN (sensitive value)");
});
