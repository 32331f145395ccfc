// Release 0.1.20 stores something through every door, once. The tests then run in order on what it left.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { join } from "node:path";
import { eventually } from "#test/eventually.ts";
import { repositoryRoot } from "#test/files.ts";
import type { Tenant } from "#test/server.ts";
import { V1 } from "#test/v1.ts";
import { startGate } from "../controller/gate.ts";
import {
  RAW_BODY,
  SCHEDULES,
  storeConsoleFunctions,
  storeSchedules,
  storeStarRoute,
  storeUnfinishedFunctions,
} from "./api-fixture.ts";
import { answerOf, type Gate, simple } from "./code.ts";
import { answersOf, expectStillShown, functionNames, historyPaths, read, viewPaths } from "./observations.ts";
import { releasedPrograms } from "./release.ts";
import { type Site, signIn } from "./site.ts";
import { Workspace } from "./terraform-fixture.ts";

const BUILDS = ["build:built", "build:worker"];
const RUNS = ["run:by-ref", "run:own-code"];
const PRINTING = [
  "redeployed",
  "rolled-back",
  "private",
  "built",
  "simple",
  "function",
  "service",
  "failed-update",
];

export function upgradeSuite(site: Site) {
  let gate: Gate;
  let owner: Tenant;
  let stranger: Tenant;
  let v1: V1;
  let terraform: Workspace;
  let releasedState: string;
  let views: Record<string, object>;
  let history: Record<string, object>;

  const buildsAndRuns = () => gate.arrivals.filter((name) => !SCHEDULES.includes(name)).sort();

  /** What Terraform deployed has this version. */
  const expectedAnswers = (version: string) => ({
    redeployed: `200 ${answerOf("two")}`,
    "rolled-back": `200 ${answerOf("one")}`,
    private: "401 unauthorized",
    "private, to a stranger": "403 forbidden",
    "private, to its owner": `200 ${answerOf("one")}`,
    built: "200 one",
    throws: expect.stringMatching(/^500/),
    simple: `200 ${answerOf(version)}`,
    "simple, by POST": "405 method_not_allowed",
    plain: `200 ${version}`,
    function: `200 "${answerOf(version)}"`,
    service: `200 "${answerOf(version)}"`,
    worker: "404 not_found",
    "no-code": "404 not_found",
    failed: "404 not_found",
    "failed-update": '200 "one"',
  });

  async function expectAnswers(version: string) {
    expect(await answersOf(owner, stranger)).toEqual(expectedAnswers(version));
    if (!site.direct) return;
    const text = async (name: string) => (await site.direct.call(name)).text();
    // The stand-in has no public router, so the provider could not wait for these to answer.
    await eventually(async () =>
      expect([await text("direct-simple"), await text("direct-plain")]).toEqual([answerOf(version), version]),
    );
  }

  async function expectSchedulesToFire() {
    const heard = gate.arrivals.length;
    await eventually(() => expect(gate.arrivals.slice(heard)).toEqual(expect.arrayContaining(SCHEDULES)));
  }

  /** Lines and runs reach the history a moment late. This also keeps an empty one from passing for the same. */
  async function expectWholeHistory() {
    const itemsOf = async (path: string) => (await owner.api(`GET /functions/${path}`)).body.items;
    for (const name of PRINTING)
      expect(JSON.stringify(await itemsOf(`${name}/logs`))).toContain("was called");
    for (const name of [...PRINTING, "throws", "plain", "worker", "own-code"])
      expect(await itemsOf(`${name}/invocations`), name).toHaveLength(1);
    expect((await owner.api("GET /usage")).body).toMatchObject({ calls: 12, errors: 1 });
  }

  async function rollBack(name: string) {
    expect((await owner.api(`POST /functions/${name}/rollback`)).status).toBe(200);
    return owner.text(`/${name}`);
  }

  async function applyTwoVersions() {
    for (const version of ["one", "two"]) {
      terraform.configure(version);
      await terraform.apply();
    }
  }

  beforeAll(async () => {
    gate = startGate();
    gate.open();
    const released = await releasedPrograms();
    await site.startReleased(released);
    [owner, stranger] = await Promise.all([signIn(site, "owner"), signIn(site, "stranger")]);
    v1 = await V1.of(owner);
    terraform = new Workspace(site, owner, gate);
    terraform.useProvidersIn(released);
    await Promise.all([
      applyTwoVersions(),
      storeConsoleFunctions(owner, gate),
      storeUnfinishedFunctions(v1),
      storeSchedules(stranger, gate),
      storeStarRoute(stranger),
    ]);
    releasedState = terraform.stateText;
    terraform.useProvidersIn(join(repositoryRoot, "dist"));

    await expectAnswers("two");
    await expectSchedulesToFire();
    await eventually(expectWholeHistory);
    views = await read(owner, await viewPaths(owner));
    history = await read(owner, await historyPaths(owner));
  }, 400_000);

  afterAll(async () => {
    await site.stop();
    await gate?.[Symbol.asyncDispose]();
  }, 60_000);

  // The second start shows a migration that is not safe to meet its own result.
  describe.each(["first", "second"])("at the %s start of today's code", (start) => {
    beforeAll(async () => {
      // The calls since the first start are in it now.
      if (start === "second") history = await read(owner, Object.keys(history));
      await site.startPresent();
    }, 180_000);

    // It comes first, so that the operator has been at work before the others look for what it changed.
    test("schedules fire", expectSchedulesToFire);

    test("a function's own schedule is in its history, and is shown as it was written", async () => {
      const since = Date.now();
      await eventually(async () => {
        const [latest] = (await stranger.api("GET /functions/timed/invocations")).body.items;
        expect(latest).toMatchObject({ trigger: "timer", trigger_name: "timed-schedule", status: 200 });
        expect(Date.parse(latest.time)).toBeGreaterThan(since - 1000);
      });
      expect((await stranger.api("GET /timetriggers")).body).toMatchObject([{ cron: "@every 1s" }]);
    });

    test("the history, the logs and the usage are the same", () => expectStillShown(owner, history));

    test("every route answers the same", () => expectAnswers("two"));

    test("both providers plan nothing from the release's state", async () => {
      expect(terraform.stateText).toBe(releasedState);
      await terraform.expectEmptyPlan();
    });

    test("the APIs show all that they showed", () => expectStillShown(owner, views));

    test("nothing was built again, and no job ran again", () => {
      expect(buildsAndRuns()).toEqual([...BUILDS, ...RUNS]);
    });
  });

  describe("after the upgrade", () => {
    test.each([
      ["redeployed", "one", "two"],
      ["rolled-back", "two", "one"],
      ["simple", "one", "two"],
    ])("%s rolls back to the version that the release kept, and forward again", async (name, kept, live) => {
      expect([await rollBack(name), await rollBack(name)]).toEqual([answerOf(kept), answerOf(live)]);
    });

    test("Terraform updates what the release made, and a new run_id runs each job once", async () => {
      terraform.configure("three", { runId: 2 });
      expect(await terraform.apply()).toMatch(/ 0 added, \d+ changed, 0 destroyed/);
      await expectAnswers("three");
      await terraform.expectEmptyPlan();
      expect(buildsAndRuns().filter((name) => RUNS.includes(name))).toEqual([...RUNS, ...RUNS].sort());
    });

    test("a function with no code takes some, and so does one that had failed", async () => {
      const code = { "handler.js": "exports.handle = () => 1;" };
      const mended = ["no-code", "failed"].map((name) => v1.apply(`/functions/${name}`, {}, code));
      expect(await Promise.all(mended)).toMatchObject([{ phase: "Ready" }, { phase: "Ready" }]);
    });

    test("a function keeps its version through a change of settings, and gets the present adapter when its code is saved", async () => {
      const rawBody = () => owner.text("/raw-body", { method: "POST", body: "bytes" });
      const save = async () => (await owner.api("PUT /functions/raw-body/code", { code: RAW_BODY })).body;
      expect((await owner.api("PATCH /functions/raw-body", { max_scale: 2 })).body).toMatchObject({
        handler_style: "fission",
        package: "raw-body-pkg",
      });
      expect(await rawBody()).toBe("undefined");

      const saved = await save();
      expect(saved).toMatchObject({ route: "/raw-body", methods: ["GET", "POST"] });
      expect(await rawBody()).toBe("bytes");
      expect((await save()).package).toBe(saved.package);
    });

    // A known fault: the URL is shown without its star, which the stored route still needs.
    test("a route that ends in /* is shown with a URL that answers", async () => {
      const { url } = (await stranger.api("GET /functions/star")).body;
      expect(await (await fetch(url)).text()).toBe("one");
    });

    test("a route that ends in /* takes subpaths from its function's next deploy", async () => {
      expect(await stranger.text("/star/*")).toBe("one");
      await stranger.api("PUT /functions/star/code", { code: simple("one") });
      expect([await stranger.text("/star/*"), await stranger.text("/star/a")]).toEqual(["one", "one"]);
    });

    test("what the release stored can all be removed", async () => {
      await terraform.succeed("destroy", "-auto-approve");
      const ofV1 = ["functions/no-code", "functions/failed", "services/failed-update"];
      await Promise.all(ofV1.map((path) => v1.send(`DELETE /${path}`)));
      await Promise.all((await functionNames(owner)).map((name) => owner.api(`DELETE /functions/${name}`)));
      const lists = Object.keys(views).filter(
        (path) => Array.isArray(views[path].body) && !/environments/.test(path),
      );
      await expectStillShown(owner, Object.fromEntries(lists.map((path) => [path, { body: [] }])));
    });
  });
}
