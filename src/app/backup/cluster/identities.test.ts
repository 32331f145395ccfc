import { expect, test } from "bun:test";
import fc from "fast-check";
import { Packages } from "#backends/fission/objects/kinds.ts";
import { FunctionJobs, isObserved, SlessServices } from "#controller/objects.ts";
import { ConfigMaps, Deployments, Services } from "#store/core-kinds.ts";
import { Identities } from "./identities.ts";

const [OLD, NEW, UNKNOWN] = [1, 2, 3].map((digit) => `${digit}0000000-0000-4000-8000-000000000000`);
const key = { namespace: "n", name: "f" };

function withOwnerAt(generation: number) {
  const identities = new Identities();
  identities.add({ metadata: { ...key, uid: OLD, generation } }, { metadata: { ...key, uid: NEW } });
  return identities;
}

test("whatever was current stays current, and whatever was out of date stays so", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 4 }), (generation, seen) => {
      const identities = withOwnerAt(generation);
      const object = { metadata: { ...key, generation }, status: { observedGeneration: seen } };
      const { status } = identities.translate(SlessServices, object);
      expect(isObserved({ metadata: { generation: 1 }, status })).toBe(isObserved(object));

      const record = (owner: string, edition: number) =>
        JSON.stringify({ settings: { owner, edition: `${edition}` } });
      const marks = (owner: string, edition: number) => ({
        "sless.io/settings": record(owner, edition),
        "sless.io/release": `${owner}/${edition}`,
        "sless.io/owner": owner,
        "sless.io/edition": `${edition}`,
      });
      const { metadata } = identities.translate(Deployments, {
        metadata: { ...key, annotations: marks(OLD, seen) },
        spec: {},
      });
      expect(metadata.annotations).toEqual(marks(NEW, seen === generation ? 1 : 0));
    }),
  );
});

test("an edition of another door, or of no declared function, is kept", () => {
  for (const settings of [{ owner: OLD, edition: "edited-1a" }, { edition: "7" }]) {
    const metadata = { ...key, labels: { "sless.io/made-by": "platform" } };
    const { data } = withOwnerAt(7).translate(ConfigMaps, {
      metadata,
      data: { record: JSON.stringify(settings) },
    });
    expect(JSON.parse(data.record).edition).toBe(settings.edition);
  }
});

test("a Service gets its owner's new uid, and loses its addresses and any owner that is not restored", () => {
  const metadata = {
    ...key,
    uid: UNKNOWN,
    resourceVersion: "5",
    ownerReferences: [{ uid: OLD }, { uid: UNKNOWN }],
  };
  const spec = {
    selector: { owner: OLD },
    clusterIP: "10.0.0.1",
    clusterIPs: ["10.0.0.1"],
    ipFamilies: ["IPv4"],
  };
  expect(withOwnerAt(1).translate(Services, { metadata, spec, status: {} })).toEqual({
    metadata: { ...key, annotations: {}, ownerReferences: [{ uid: NEW }] },
    spec: { selector: { owner: NEW } },
  });
});

test("a job remembers its first uid through any number of restores", () => {
  const once = withOwnerAt(1).translate(FunctionJobs, { metadata: { ...key, uid: OLD } });
  const twice = withOwnerAt(1).translate(FunctionJobs, { metadata: { ...once.metadata, uid: NEW } });
  expect(twice.metadata.annotations).toEqual({ "sless.io/first-uid": OLD });
});

test("a Package that was being built is built again", () => {
  const { status } = new Identities().translate(Packages, {
    metadata: key,
    status: { buildstatus: "running" },
  });
  expect(status).toEqual({ buildstatus: "pending" });
});
