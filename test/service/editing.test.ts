import { expect, test } from "bun:test";
import { sharedServer } from "#test/server.ts";

const server = sharedServer();

const tree = {
  "index.js": '\uFEFFmodule.exports = () => require("./lib/word.js");\r\n',
  "lib/word.js": 'module.exports = "one";',
  "logo.png": new Uint8Array([137, 80, 0, 255]),
  "notes.txt": "",
};
const saying = (word: string) => ({ "lib/word.js": `module.exports = "${word}";` });

test("an edit changes the files that it names, and keeps the others byte for byte", async () => {
  const tenant = await server.tenant();
  await tenant.deploy("f", tree);
  const edit = { files: { ...saying("two"), "notes.txt": null, "new.txt": "é" } };
  expect(await tenant.api("PATCH /functions/f/code", edit)).toMatchObject({ status: 200 });

  expect(await tenant.text("/f")).toBe("two");
  expect((await tenant.api("GET /functions/f/files")).body).toMatchObject({
    file: "index.js",
    files: [
      { path: "index.js", text: tree["index.js"] },
      { path: "lib/word.js" },
      { path: "logo.png", size: 4, text: null },
      { path: "new.txt", size: 2, text: "é" },
    ],
  });
  const escaping = await tenant.api("PATCH /functions/f/code", { files: { "../x": "" } });
  expect(escaping.body.error).toContain("../x");
});

test("a file is moved with its content and its executable bit, with the entrypoint, and is read alone", async () => {
  const tenant = await server.tenant();
  await tenant.deploy("f", tree, { entrypoint: "index.js" });
  const edit = (files: object, settings?: object) =>
    tenant.api("PATCH /functions/f/code", { files, settings });
  await edit({ "run.sh": { text: "true", executable: true }, "a.bin": { base64: "AP8=" } });
  const moves = { "index.js": "app.js", "run.sh": "bin/run", "logo.png": "a.bin", "a.bin": "logo.png" };
  const files = Object.fromEntries(Object.entries(moves).map(([from, to]) => [to, { from }]));
  expect((await edit({ ...files, "index.js": null, "run.sh": null }, { entrypoint: "app.js" })).status).toBe(
    200,
  );

  const { body } = await tenant.api("GET /functions/f/files?texts=false");
  expect(body).toMatchObject({ file: "app.js", entrypoint: "app.js", state: "serving" });
  expect(body.files.slice(0, 3)).toMatchObject([
    { path: "a.bin", size: 4, binary: true },
    { path: "app.js", text: null, binary: false, executable: false },
    { path: "bin/run", executable: true },
  ]);
  const read = (query: string) => tenant.api(`GET /functions/f/file?${query}`);
  expect((await read(`path=a.bin&sha256=${body.files[0].sha256}`)).body).toEqual(tree["logo.png"]);
  expect([(await read("path=a.bin&sha256=0")).status, (await read("path=run.sh")).status]).toEqual([
    409, 404,
  ]);
  expect((await edit({ copy: { from: "run.sh" } })).body.error).toBe('The code has no file "run.sh".');
  expect((await edit({ big: { base64: "A".repeat(1_500_000) } })).status).toBe(413);
});

test("vendored code crowds none of the owner's texts out", async () => {
  const tenant = await server.tenant();
  await tenant.deploy("f", {
    ...tree,
    "node_modules/big.js": " ".repeat(1_048_000),
    "src/a/b/own.js": " ".repeat(999),
  });
  const { files } = (await tenant.api("GET /functions/f/files")).body;
  expect(files.filter(({ text, binary }) => text === null && !binary)).toMatchObject([
    { path: "node_modules/big.js", vendored: true },
  ]);
});

test("of two edits of one revision, one is refused; a change of settings outdates neither", async () => {
  const tenant = await server.tenant();
  await tenant.deploy("f", tree);
  const { revision } = (await tenant.api("GET /functions/f/files")).body;
  expect((await tenant.api("PATCH /functions/f", { env: { A: "1" } })).body.revision).toBe(revision);

  const words = ["a", "b"];
  const answers = await Promise.all(
    words.map((word) => tenant.api("PATCH /functions/f/code", { files: saying(word), revision })),
  );
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
  expect(await tenant.text("/f")).toBe(words[answers.findIndex(({ status }) => status === 200)]);
});

test("code and the settings that it needs are one deploy, and one rollback", async () => {
  const tenant = await server.tenant();
  await tenant.deploy("f", tree);
  const change = {
    files: { "app.js": "exports.run = () => process.env.A;" },
    settings: { entrypoint: "app.run", env: { A: "new" } },
  };
  expect(await tenant.api("PUT /functions/f/code", change)).toMatchObject({ status: 200 });
  expect(await tenant.text("/f")).toBe("new");
  await tenant.api("POST /functions/f/rollback");
  expect([await tenant.text("/f"), (await tenant.api("GET /functions/f")).body.env]).toEqual(["one", {}]);
});

test("calls and errors are charted, and schedules are listed with their next runs", async () => {
  const tenant = await server.tenant();
  const code = "module.exports = ({ request }) => ({ status: Number(request.query.status) })";
  await tenant.deploy("f", { "index.js": code }, { schedule: "0 1 1 1 *" });
  for (const status of [200, 200, 503]) await tenant.call(`/f?status=${status}`);

  const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b);
  expect(sum((await tenant.api("GET /activity")).body.calls.f)).toBe(3);
  for (const range of ["1h", "24h", "7d"]) {
    const { steps } = (await tenant.api(`GET /functions/f/activity?range=${range}`)).body;
    expect([sum(steps.map(({ calls }) => calls)), sum(steps.map(({ errors }) => errors))]).toEqual([3, 1]);
    expect(steps[0]).toMatchObject({ calls: 0, mean_ms: null });
  }
  const [schedule] = (await tenant.api("GET /timetriggers")).body;
  expect(schedule).toMatchObject({ function: "f", cron: "0 1 1 1 *" });
  expect(schedule.next_runs[0]).toContain("-01-01");
});
