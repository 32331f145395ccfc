import { expect, test } from "bun:test";
import * as tf from "./index.ts";
import { upgradeState } from "./upgrade.ts";

const resource = {
  schema: { name: tf.string(""), size: tf.number("", { default: 3 }), rule: tf.blocks("", {}) },
  upgrades: [
    ({ title }: tf.Values): tf.Values => ({ name: title ?? null }),
    (state: tf.Values) => ({ ...state, name: `${String(state.name)}!` }),
  ],
};

test("upgrades run in order from the stored version", () => {
  expect(upgradeState(resource, 0, '{"title":"a"}').name).toBe("a!");
  expect(upgradeState(resource, 1, '{"name":"a"}').name).toBe("a!");
  expect(upgradeState(resource, 2, '{"name":"a"}').name).toBe("a");
});

test("added attributes get their defaults, and removed ones are dropped", () => {
  expect(upgradeState(resource, 2, '{"retired":1}')).toEqual({ name: null, size: 3, rule: [] });
});

test("large numbers keep their digits", () => {
  expect(upgradeState(resource, 2, '{"size":9007199254740993}').size).toBe(9007199254740993n);
});

test("newer or damaged state is refused", () => {
  expect(() => upgradeState(resource, 3, "{}")).toThrow("schema version 3, and this release reads up to 2");
  expect(() => upgradeState(resource, 2, '{"name":1}')).toThrow("name is not of type string");
  expect(() => upgradeState(resource, 2, "secret")).toThrow("not a JSON object");
});
