// Each capability through each door. One function of each door goes through the rows in order, so run them all.
import { beforeAll, describe, expect, test } from "bun:test";
import { keysInScope, settingKeys, settings } from "#functions/settings.ts";
import { languages } from "#languages/index.ts";
import type { Tenant } from "#test/server.ts";
import { V1 } from "#test/v1.ts";
import type { Installation } from "../controller/driver.suite.ts";
import { commandLine, consoleApi, slessApi } from "./api-doors.ts";
import { broken, otherLanguages, reporter } from "./code.ts";
import { type Change, type Door, PATIENCE_MS, type Session, type Shown } from "./door.ts";
import { type Driver, refusals, rolledBackBy } from "./gaps.ts";
import { changeBy, everySetting, settingRows } from "./settings.ts";
import { Subject, soon } from "./subject.ts";
import { fissionProvider, slessProvider } from "./terraform-doors.ts";
import { triggerRows } from "./triggers.ts";

const doors = [consoleApi, commandLine, slessApi, slessProvider, fissionProvider];

const first: Change = {
  ...everySetting,
  code: reporter("one"),
  env_vars: { PLAIN: "plain 1" },
  secret_env_vars: { SECRET: "secret 1" },
};

/** With `auto`, the style shows whether the function still has its own door's convention. */
const second: Change = {
  code: reporter("two"),
  handler_style: "auto",
  env_vars: { PLAIN: "plain 2" },
  secret_env_vars: { SECRET: "secret 2" },
};

/** Long enough for the change that sets it to end first. Other rows run meanwhile. */
const SHORT_TTL_SEC = 30;

const failureOf = (work: Promise<unknown>) =>
  work.then(
    () => "It succeeded.",
    (error) => error.message,
  );

export function paritySuite(installation: Installation & { driver: Driver }) {
  const refused = refusals[installation.driver];
  const subjects = new Map<Door, Subject>();
  // All doors share a tenant, and with it the images of their code.
  let tenant: Tenant;
  let leftAtFirst: string[];

  beforeAll(async () => {
    tenant = await installation.newTenant();
    await V1.of(tenant);
    leftAtFirst = await installation.leftovers(tenant);
    for (const door of doors) subjects.set(door, new Subject(door, tenant));
  }, PATIENCE_MS);

  /** A test for each door. The first starts them all, since most of each is waiting. */
  function row(title: string, cell: (subject: Subject) => Promise<unknown>, among = doors) {
    let outcomes: Promise<PromiseSettledResult<unknown>[]>;
    describe(title, () => {
      for (const [index, { name }] of among.entries()) {
        const report = async () => {
          outcomes ??= Promise.allSettled(among.map((door) => cell(subjects.get(door))));
          const outcome = (await outcomes)[index];
          if (outcome.status === "rejected") throw outcome.reason;
        };
        test(name, report, PATIENCE_MS);
      }
    });
  }

  test("every setting and every language has a row", () => {
    expect(Object.keys(settingRows).sort()).toEqual(settingKeys.toSorted());
    expect(["nodejs", ...Object.keys(otherLanguages)].sort()).toEqual(
      languages.map(({ name }) => name).sort(),
    );
  });

  describe("languages", () => {
    const sessions = new Map<Door, Session>();
    const running = Object.keys(otherLanguages);
    const functionsIn = (runtimes: string[], { name }: Subject) =>
      Object.fromEntries(
        runtimes.map((runtime) => [
          `${name}-${runtime}`,
          {
            runtime,
            code: otherLanguages[runtime],
            route: `/${runtime}/${name}`,
            env_vars: { WORD: runtime },
          },
        ]),
      );

    row(`${running.join(", ")}: deployed and called`, async (subject) => {
      const functions = functionsIn(running, subject);
      sessions.set(subject.door, subject.door.open(tenant));
      await sessions.get(subject.door).deploy(functions);
      for (const { runtime, route } of Object.values(functions))
        await soon(async () => expect(await tenant.text(route)).toMatch(new RegExp(`^"?${runtime}"?$`)));
    });

    row("all but Python's are deleted, and that is given a short ttl", async (subject) => {
      const session = sessions.get(subject.door);
      const { [`${subject.name}-python`]: _, ...others } = functionsIn(running, subject);
      await session.remove(Object.keys(others));
      for (const { route } of Object.values(others))
        await soon(async () => expect((await tenant.call(route)).status).toBe(404));
      await session.deploy({ [`${subject.name}-python`]: { ttl: SHORT_TTL_SEC } });
    });
  });

  describe("a new function", () => {
    const shown = new Map<Door, Shown>();

    row("is deployed, and has its plain and secret variables", async (subject) => {
      await subject.deploy({
        ...first,
        runtime: "nodejs",
        route: `${subject.path}/*`,
        methods: ["GET", "PUT"],
      });
      await subject.expectToAnswer();
      shown.set(subject.door, await subject.read());
      subject.expectShown(shown.get(subject.door));
    });

    row("has its route, with all paths below it and only its methods", async (subject) => {
      const below = `${subject.path}/a/b`;
      await soon(async () => expect((await subject.call(below, { method: "PUT" })).status).toBe(200));
      await soon(async () => expect((await subject.call(below, { method: "POST" })).status).toBe(405));
    });

    for (const [key, { value, effect }] of Object.entries(settingRows).filter(([, row]) => !row.isSetApart))
      row(`has its ${settings[key].name}`, async (subject) => {
        expect(value).not.toEqual(settings[key].default);
        expect(shown.get(subject.door)[settings[key].name]).toEqual(value);
        if (effect) await soon(() => effect(subject));
      });
  });

  describe("versions", () => {
    row("new code and variables are version 2", async (subject) => {
      await subject.deploy(second);
      subject.version = 2;
      await subject.expectToAnswer();
      subject.expectShown(await subject.read());
    });

    row("a rollback serves version 1, with its variables and its style", async (subject) => {
      const standIn = doors.find(({ name }) => name === rolledBackBy[subject.door.name]);
      await (standIn?.open(tenant) ?? subject.session).rollBack(subject.name, 1);
      Object.assign(subject, { version: 1, wanted: { ...subject.wanted, ...first } });
      await subject.expectToAnswer();
      subject.expectShown((await consoleApi.open(tenant).read([subject.name]))[subject.name], {
        by: consoleApi,
      });

      const shown = await subject.read();
      const drift = ["env_vars", "handler_style", "secret_env_vars", "source_files", "source_hash"];
      // With `rollback_to` the configuration still says what it said, and nothing is planned.
      if (shown.drift && !standIn) expect(shown).toMatchObject({ version: 1, drift: [] });
      else subject.expectShown(shown, { drift });
    });

    row("a failed deploy says why, and leaves that version serving", async (subject) => {
      expect(await failureOf(subject.deploy({ code: broken }))).toContain("app.js, line 2");
      await subject.expectToAnswer();
    });

    row("the next deploy is version 3", async (subject) => {
      await subject.deploy(second);
      subject.version = 3;
      await subject.expectToAnswer();
      subject.expectShown(await subject.read());
    });
  });

  describe("triggers and jobs", () => {
    for (const [kind, cell] of Object.entries(triggerRows)) {
      if (!refused[kind]) row(`${kind}: calls the function`, cell);
      else
        row(`${kind}: refused by name`, async (subject) =>
          expect(await failureOf(cell(subject))).toContain(refused[kind]),
        );
    }
  });

  describe("another door", () => {
    for (const visitor of doors) {
      const owners = doors.filter((door) => door !== visitor);
      const change = changeBy[visitor.name];
      const byName = <T>(of: (subject: Subject) => T) =>
        Object.fromEntries(owners.map((door) => subjects.get(door)).map((it) => [it.name, of(it)]));
      let session: Session;
      let reading: Promise<Record<string, Shown>>;
      let changing: Promise<Record<string, Shown>>;

      async function read() {
        session = visitor.open(tenant);
        session.declare?.(byName(({ wanted }) => wanted));
        return session.read(Object.keys(byName(() => true)));
      }

      async function changeAndRead() {
        await session.deploy(byName(() => change));
        return session.read(Object.keys(byName(() => true)));
      }

      const reads = async (subject: Subject) => {
        reading ??= read();
        // Secret values are never read back, so an import plans to write them.
        subject.expectShown((await reading)[subject.name], { by: visitor, drift: ["secret_env_vars"] });
      };
      row(`${visitor.name} reads the function of`, reads, owners);

      const changes = async (subject: Subject) => {
        changing ??= changeAndRead();
        const shown = await changing;
        subject.wanted = { ...subject.wanted, ...change };
        if (keysInScope("version").some((key) => settings[key].name in change)) subject.version++;
        subject.expectShown(shown[subject.name], { by: visitor });
        await subject.expectToAnswer();
      };
      row(`${visitor.name} changes only ${Object.keys(change)} in the function of`, changes, owners);
    }

    row("the function's own door shows those changes, and Terraform plans exactly them", async (subject) => {
      const drift = doors
        .filter((door) => door !== subject.door)
        .flatMap(({ name }) => Object.keys(changeBy[name]));
      subject.expectShown(await subject.read(), { drift });
    });

    const undoesDrift = async (subject: Subject) => {
      await subject.session.deploy({});
      subject.wanted = { ...subject.wanted, ...first, ...second, methods: ["GET", "PUT"] };
      subject.version++;
      await subject.expectToAnswer();
      subject.expectShown(await subject.read());
    };
    row("an apply undoes them, and then nothing is planned", undoesDrift, [slessProvider, fissionProvider]);
  });

  describe("the end", () => {
    row("with async its URL answers 202, and the call is made afterwards", async (subject) => {
      await subject.deploy({ async: true });
      expect(await subject.read()).toMatchObject({ async: true });
      const { id } = await soon(async () => {
        const response = await subject.call();
        expect(response.status).toBe(202);
        return response.json();
      });
      await soon(async () =>
        expect(JSON.parse((await tenant.api(`GET /async/${id}`)).body.result)).toEqual(subject.report),
      );
    });

    row("a call ends at timeout_sec", async (subject) => {
      await subject.deploy({ async: false, timeout_sec: 1, methods: ["PUT"] });
      const hanging = { method: "PUT", body: '{"hangs": true}' };
      await soon(async () => {
        // An instance that still has the earlier timeout is not waited for.
        const response = await subject.call(subject.path, {
          ...hanging,
          signal: AbortSignal.timeout(20_000),
        });
        expect([response.status, await response.json()]).toMatchObject([
          500,
          { error: expect.stringMatching(/time.*\b1 ?s/) },
        ]);
      });
      await subject.expectCalled({
        error: expect.stringMatching(/time.*\b1 ?s/),
        status: expect.any(Number),
      });
    });

    row("a function goes when its ttl ends", async (subject) => {
      const name = `${subject.name}-python`;
      await soon(async () => {
        expect((await tenant.call(`/python/${subject.name}`)).status).toBe(404);
        for (const door of [consoleApi, slessApi]) expect(await door.open(tenant).read([name])).toEqual({});
      });
    });

    row("another door deletes the function of", async (subject) => {
      const session = doors[(doors.indexOf(subject.door) + 2) % doors.length].open(tenant);
      session.declare?.({ [subject.name]: subject.wanted });
      await session.remove([subject.name]);
      await soon(async () => expect((await subject.call()).status).toBe(404));
      expect(await subject.read()).toBeUndefined();
    });

    test(
      "nothing is left, so the operator has nothing to bring back",
      async () => {
        const v1 = await V1.of(tenant);
        await soon(async () => {
          for (const plural of ["functions", "triggers", "jobs"])
            expect((await v1.send(`GET /${plural}?all=true`)).body).toEqual([]);
          expect((await tenant.api("GET /functions")).body).toEqual([]);
          expect(await installation.leftovers(tenant)).toEqual(leftAtFirst);
        });
      },
      PATIENCE_MS,
    );
  });
}
