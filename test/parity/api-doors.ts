// The doors that keep no state of their own.
import { scratchDirectory } from "#test/files.ts";
import { runSless } from "#test/server.ts";
import { V1 } from "#test/v1.ts";
import { type Change, type Door, forAll, PATIENCE_MS, renamed, shownIn } from "./door.ts";

export const DAY_SEC = 86_400;

function accepted({ status, body }) {
  if (status >= 300) throw new Error(body.error);
  return body;
}

async function readEach(names: string[], read: (name: string) => Promise<object | undefined>) {
  const entries = await Promise.all(names.map(async (name) => [name, await read(name)]));
  return Object.fromEntries(entries.filter(([, shown]) => shown));
}

function fromConsoleView(view) {
  // The console tells only when a function ends, from which a ttl of whole days can be worked out.
  const daysLeft = Math.round((Date.parse(view.expires_at) - Date.now()) / 1000 / DAY_SEC);
  return shownIn({
    ...renamed(view, {
      language: "runtime",
      handler_style: "detected_handler_style",
      requested_handler_style: "handler_style",
      env: "env_vars",
      secret_env: "secret_env_names",
    }),
    schedule: view.schedule?.cron ?? null,
    ttl: view.expires_at && daysLeft * DAY_SEC,
  });
}

function inConsoleTerms({ ttl, ...change }: Change) {
  return {
    ...renamed(change, { runtime: "language", env_vars: "env", secret_env_vars: "secret_env" }),
    ...(ttl && { ttl: `${ttl}s` }),
  };
}

export const consoleApi: Door = {
  name: "console",
  plainStyle: "fission",
  open(tenant) {
    async function deploy(route: string, name: string, body?: object) {
      accepted(await tenant.api(route, body));
      const { buildError } = await tenant.settled(name, PATIENCE_MS);
      if (buildError) throw new Error(buildError);
    }
    return {
      deploy: (changes) =>
        forAll(Object.entries(changes), ([name, { code: files, ...change }]) => {
          const settings = inConsoleTerms(change);
          if (change.runtime) return deploy("POST /functions", name, { name, files, ...settings });
          if (files) return deploy(`PUT /functions/${name}/code`, name, { files, settings });
          return deploy(`PATCH /functions/${name}`, name, settings);
        }),
      read: (names) =>
        readEach(names, async (name) => {
          const answer = await tenant.api(`GET /functions/${name}`);
          return answer.status === 404 ? undefined : fromConsoleView(accepted(answer));
        }),
      rollBack: (name) => deploy(`POST /functions/${name}/rollback`, name),
      remove: (names) =>
        forAll(names, async (name) => accepted(await tenant.api(`DELETE /functions/${name}`))),
    };
  },
};

function flagsOf(change: Change) {
  return Object.entries(inConsoleTerms(change)).flatMap(([name, value]) => {
    const flag = name.replaceAll("_", "-");
    if (value === null) return [`--${flag}`, ""];
    if (typeof value === "boolean") return value ? `--${flag}` : `--no-${flag}`;
    if (typeof value !== "object" || Array.isArray(value)) return [`--${flag}`, String(value)];
    return Object.entries(value).flatMap((pair) => [`--${flag}`, pair.join("=")]);
  });
}

export const commandLine: Door = {
  name: "cli",
  plainStyle: "fission",
  open(tenant) {
    async function sless(...args: string[]) {
      const login = { SLESS_ENDPOINT: tenant.server.url, SLESS_API_TOKEN: tenant.token };
      const { status, stdout, stderr } = await runSless(args, login);
      if (status !== 0) throw new Error(stderr);
      return stdout;
    }
    /** `sless deploy` always sends code, so a change of settings starts from a checkout of what is there. */
    async function checkOut(name: string) {
      const { files } = accepted(await tenant.api(`GET /functions/${name}/files`));
      return Object.fromEntries(files.map(({ path, text }) => [path, text]));
    }
    return {
      deploy: (changes) =>
        forAll(Object.entries(changes), async ([name, { code, ...change }]) =>
          sless(
            "deploy",
            scratchDirectory(code ?? (await checkOut(name))),
            "--name",
            name,
            ...flagsOf(change),
          ),
        ),
      async read(names) {
        const views = JSON.parse(await sless("list", "--json")).filter(({ name }) => names.includes(name));
        return Object.fromEntries(views.map((view) => [view.name, fromConsoleView(view)]));
      },
      rollBack: async (name, version) => void (await sless("rollback", name, "--to", String(version))),
      remove: (names) => forAll(names, (name) => sless("delete", name, "--yes")),
    };
  },
};

export const slessApi: Door = {
  name: "v1",
  plainStyle: "event",
  open(tenant) {
    const signedUp = V1.of(tenant);
    const send: V1["send"] = async (...request) => (await signedUp).send(...request);
    return {
      deploy: (changes) =>
        forAll(Object.entries(changes), async ([name, { code, ...change }]) => {
          const route = change.runtime ? "POST /functions" : `PATCH /functions/${name}`;
          accepted(await send(route, { name, ...renamed(change, { max_scale: "replicas" }) }, code));
          const { phase, message } = await (await signedUp).settled(`/functions/${name}`, PATIENCE_MS);
          if (phase !== "Ready") throw new Error(message);
        }),
      read: (names) =>
        readEach(names, async (name) => {
          const answer = await send(`GET /functions/${name}`);
          if (answer.status === 404) return undefined;
          return shownIn(renamed(accepted(answer), { replicas: "max_scale" }));
        }),
      rollBack: async (name, version) =>
        void accepted(await send(`POST /functions/${name}/rollback`, { version })),
      remove: (names) => forAll(names, async (name) => accepted(await send(`DELETE /functions/${name}`))),
    };
  },
};
