import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { configs, schemas } from "./arbitraries.suite.ts";
import * as tf from "./index.ts";
import { applyChange, importState, refresh } from "./lifecycle.ts";
import { planChange } from "./planning.ts";
import { isAttribute, membersOf, nestedSchemaOf, objectType, type Type } from "./schema.ts";
import { isKnown, memberOf, UNKNOWN, type Value, type Values } from "./value.ts";

type Resource = tf.AnyResource<null>;

const context = {
  client: null,
  signal: new AbortController().signal,
  privateState: {},
  warn() {},
  conceal() {},
};

function resourceOf(schema: tf.Schema, hooks: Partial<Resource> = {}): Resource {
  const echo = ({ planned }: tf.CreateRequest<tf.Schema>) => planned;
  return {
    description: "",
    schema,
    create: echo,
    update: echo,
    read: (state) => state,
    delete() {},
    ...hooks,
  };
}

const plan = (resource: Resource, config: Values, prior: Values | null = null) =>
  planChange(resource, { config, prior }, context);

async function apply(resource: Resource, config: Values, prior: Values | null = null) {
  const { planned } = await plan(resource, config, prior);
  return applyChange(resource, { config, prior, planned, checkpoint() {} }, context);
}

/** Whether Terraform would accept the planned value. */
function isLegal(type: Type, config: Value, prior: Value, planned: Value): boolean {
  if (Bun.deepEquals(planned, config)) return true;
  if (config === null) return isAttribute(type) && type.computed;
  if (isAttribute(type) && !type.block && prior !== null && Bun.deepEquals(planned, prior)) return true;
  const members = membersOf(type, config);
  return (
    nestedSchemaOf(type) !== undefined &&
    members.length === membersOf(type, planned).length &&
    members.every(({ type, key, value }) =>
      isLegal(type, value, memberOf(prior, key) ?? null, memberOf(planned, key) ?? null),
    )
  );
}

describe("for any schema and any two configurations", () => {
  const histories = schemas().chain((schema) =>
    fc.tuple(fc.constant(schema), configs(schema), configs(schema)),
  );
  const always = (check: (resource: Resource, first: Values, second: Values) => Promise<void>) =>
    fc.assert(
      fc.asyncProperty(histories, ([schema, first, second]) => check(resourceOf(schema), first, second)),
      { numRuns: 400 },
    );

  test("every plan is one that Terraform accepts", () =>
    always(async (resource, first, second) => {
      const type = objectType(resource.schema);
      expect(isLegal(type, first, null, (await plan(resource, first)).planned)).toBe(true);
      const prior = await apply(resource, first);
      expect(isLegal(type, second, prior, (await plan(resource, second, prior)).planned)).toBe(true);
    }));

  test("after an apply, nothing is unknown and neither refresh nor plan changes anything", () =>
    always(async (resource, first, second) => {
      const state = await apply(resource, second, await apply(resource, first));
      expect(isKnown(state)).toBe(true);
      expect(await refresh(resource, state, context)).toEqual(state);
      expect(await plan(resource, second, state)).toEqual({ planned: state, replacedBy: [] });
    }));
});

const schema = {
  name: tf.string("", { replaces: true }),
  path: tf.string(""),
  size: tf.integer("", { default: 3 }),
  uid: tf.string("", { computed: true, stable: true }),
  version: tf.string("", { computed: true }),
  disk: tf.blocks("", { zone: tf.string("", { replaces: true }), note: tf.string("") }),
};
const config = { name: null, path: "a", size: null, uid: null, version: null, disk: [] };
const prior = { ...config, size: 3, uid: "u", version: "v" };

describe("a plan", () => {
  const resource = resourceOf(schema);

  test("leaves computed attributes unknown, except stable ones in an update", async () => {
    expect((await plan(resource, config)).planned).toEqual({ ...prior, uid: UNKNOWN, version: UNKNOWN });
    expect((await plan(resource, { ...config, size: 4 }, prior)).planned).toEqual({
      ...prior,
      size: 4,
      version: UNKNOWN,
    });
  });

  test.each<[Values, string[]]>([
    [{ name: "b" }, ["name"]],
    [{ name: UNKNOWN }, ["name"]],
    [{ name: "" }, []],
    [{ disk: [{ zone: "z", note: null }] }, ["disk"]],
    [{ disk: UNKNOWN }, ["disk"]],
    [{ disk: [{ zone: null, note: "n" }] }, []],
  ])("for %p replaces on account of %p", async (edit, causes) => {
    const { planned, replacedBy } = await plan(resource, { ...config, ...edit }, prior);
    expect(replacedBy).toEqual(causes);
    expect(planned.uid).toBe(causes.length > 0 ? UNKNOWN : "u");
  });

  test("replaces a resource that has no update", async () => {
    const immutable = resourceOf(schema, { update: undefined });
    expect((await plan(immutable, { ...config, size: 4 }, prior)).replacedBy).toEqual(["size"]);
  });
});

describe("the plan hook", () => {
  const keepsPath = resourceOf(schema, { plan: ({ plan, prior }) => ({ ...plan, path: prior?.path }) });

  test.each(["elsewhere", ""])("can keep a prior %p, and then nothing becomes unknown", async (path) => {
    expect((await plan(keepsPath, config, { ...prior, path })).planned).toEqual({ ...prior, path });
  });

  test("cannot keep a prior value where Terraform would refuse it", async () => {
    expect((await plan(keepsPath, config, { ...prior, path: null })).planned.path).toBe("a");
    expect((await plan(keepsPath, { ...config, path: null }, prior)).planned.path).toBeNull();
  });

  test("sees the prior state both by meaning and as stored", async () => {
    const seen: unknown[] = [];
    const resource = resourceOf(schema, {
      plan: ({ prior, stored }) => void seen.push(prior?.path, stored?.path),
    });
    await plan(resource, config, { ...prior, path: "" });
    expect(seen).toEqual([null, ""]);
  });

  test("causes an update by changing a computed attribute", async () => {
    const resource = resourceOf(schema, { plan: () => ({ uid: "w" }) });
    expect((await plan(resource, config, prior)).planned).toEqual({ ...prior, uid: "w", version: UNKNOWN });
  });

  test("gets its replacement even when the attribute it names has not changed", async () => {
    const resource = resourceOf(schema, { plan: ({ replace }) => void replace("path") });
    expect((await plan(resource, config, prior)).replacedBy).toEqual(["uid", "version"]);
  });
});

describe("applying", () => {
  test("fills in the unknowns and holds to the rest of the plan", async () => {
    const resource = resourceOf(schema, { create: () => ({ path: "other", uid: "new" }) });
    expect(await apply(resource, config)).toEqual({ ...prior, uid: "new", version: null });
  });

  test("records a change of spelling without an update", async () => {
    const resource = resourceOf(schema, { update: () => Promise.reject(new Error("called")) });
    expect(await apply(resource, { ...config, name: "" }, prior)).toEqual({ ...prior, name: "" });
  });

  test("keeps track of a created object whose result is malformed", async () => {
    const resource = resourceOf(schema, { create: () => ({ uid: 7 }) });
    const recorded: Values[] = [];
    const { planned } = await plan(resource, config);
    const application = { config, prior: null, planned, checkpoint: (state: Values) => recorded.push(state) };
    await expect(applyChange(resource, application, context)).rejects.toThrow("uid is not of type string");
    expect(recorded).toEqual([{ ...prior, uid: null, version: null }]);
  });
});

test('"" from an import or a read is stored, and survives a read that finds it unset', async () => {
  const resource = resourceOf(schema, {
    import: () => ({ path: "" }),
    read: () => ({ name: "", path: null }),
  });
  const imported = await importState(resource, "id", context);
  expect(await refresh(resource, imported, context)).toMatchObject({ name: "", path: "", size: 3, disk: [] });
});
