import { expect, test } from "bun:test";
import { Diagnostics } from "./diagnostics.ts";
import * as tf from "./index.ts";
import { validateConfig } from "./validation.ts";

const short = (text: string) => (text.length > 2 ? "Too long." : undefined);
const filled = (text: string) => (text === "" ? "Empty." : undefined);
const lower = (text: string) => (/[A-Z]/.test(text) ? "Not lower case." : undefined);

const schema = {
  name: tf.string("", { required: true, validate: [filled, short, lower] }),
  alias: tf.string("", { validate: filled }),
  size: tf.integer(""),
  mode: tf.choice("", ["on", "off"], { default: "on" }),
  tags: tf.list("", tf.element.string({ validate: short }), { validate: (tags) => tags.map(lower)[0] }),
  labels: tf.map("", tf.element.string(), { validateKey: short }),
};

function faultsOf(config: tf.Values) {
  const report = new Diagnostics();
  validateConfig({ description: "", schema }, { name: "a", ...config }, report);
  return report.all.map(({ path = [], detail }) => `${[path].flat().join(".")}: ${detail}`);
}

test.each<[tf.Values, string[]]>([
  [{ name: "LONG" }, ["name: Too long.", "name: Not lower case."]],
  [{ name: "", alias: "", mode: "" }, ["name: Empty."]],
  [{ name: null }, ["name: A value is required."]],
  [{ name: tf.UNKNOWN, size: tf.UNKNOWN, mode: tf.UNKNOWN, labels: tf.UNKNOWN }, []],
  [{ size: 1.5 }, ["size: It must be a whole number, of a size below 2^53."]],
  [{ size: 2n ** 60n }, ["size: It must be a whole number, of a size below 2^53."]],
  [{ mode: "auto" }, ['mode: It must be one of "on", "off".']],
  [{ tags: ["A", "long"] }, ["tags.1: Too long.", "tags: Not lower case."]],
  [{ tags: ["A", tf.UNKNOWN, "long"] }, ["tags.2: Too long."]],
  [{ tags: [null] }, ["tags.0: Elements must not be null."]],
  [{ labels: { long: tf.UNKNOWN } }, ["labels.long: Too long."]],
])("%p has the faults %p", (config, faults) => {
  expect(faultsOf(config)).toEqual(faults);
});

test("an attribute cannot be both required and defaulted", () => {
  expect(() => tf.string("The name.", { required: true, default: "a" })).toThrow("The name.");
});
