// The adapter under real frameworks and libraries.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { readDirectory } from "#bundle/index.ts";
import { PREFIX_HEADER } from "#languages/adapter.ts";
import { scratchDirectory } from "#test/files.ts";
import { describeWith } from "#test/tools.ts";
import { hosted } from "./hosts.suite.ts";
import { installed } from "./libraries.suite.ts";

const under = (prefix: string) => ({ headers: { [PREFIX_HEADER]: prefix, "x-forwarded-host": "localhost" } });

const FASTAPI = `
import contextlib, click, fastapi, h11, uvicorn
@contextlib.asynccontextmanager
async def lifespan(app):
    yield {"pins": [each.__version__ for each in (uvicorn, h11, click)]}
app = fastapi.FastAPI(lifespan=lifespan)
@app.get("/pins")
def main(request: fastapi.Request):
    return [str(request.url_for("main")), *request.state.pins]
uvicorn.run(app)
`;

describeWith(["python3"], "Python packages", () => {
  test("the user's Flask wins, and is the one that holds the request", async () => {
    const code = `import flask, werkzeug.exceptions
def main():
    raise werkzeug.exceptions.Gone(flask.__version__ + flask.request.path)`;
    await using running = await hosted(code, { built: { packages: await installed("Flask==2.2.5") } });
    expect(await running.call("/a")).toMatchObject({ status: 410, text: expect.stringContaining("2.2.5/a") });
  });

  test("a pinned Flask that cannot be imported gives way, with a warning", async () => {
    const packages = scratchDirectory({ "flask/__init__.py": "from werkzeug.urls import url_quote" });
    await using running = await hosted("import flask\ndef main(): return flask.request.path", {
      built: { packages },
    });
    expect((await running.probe()).warnings).toEqual([
      expect.stringMatching(/cannot be imported.*url_quote/),
    ]);
    expect((await running.call("/a")).text).toBe("/a");
  });

  test("the build's warnings reach the probe", async () => {
    const folder = scratchDirectory({ report: '{"format": 1, "warnings": ["a lock file was ignored"]}' });
    await using running = await hosted("def main(): ...", {
      built: { "report.json": join(folder, "report") },
    });
    expect((await running.probe()).warnings).toEqual(["a lock file was ignored"]);
  });

  test("a .pth file is followed, and a backport does not hide the standard library", async () => {
    const packages = scratchDirectory({
      "a.pth": "more",
      "more/word.py": 'text = "ok"',
      "statistics.py": "1 / 0",
    });
    await using running = await hosted("import statistics, word\ndef main(): return word.text", {
      built: { packages },
    });
    expect((await running.call()).text).toBe("ok");
  });

  test("an old FastAPI routes under a prefix, and its pins do not reach the server", async () => {
    const packages = await installed("fastapi==0.104.1", "uvicorn==0.20.0", "h11==0.12.0", "click==7.1.2");
    await using running = await hosted(FASTAPI, { built: { packages } });
    const expected = ["http://localhost/shop/pins", "0.20.0", "0.12.0", "7.1.2"];
    expect(await running.json("/pins", under("/shop"))).toEqual(expected);
  });

  test("a new Django project answers as under runserver, under any prefix", async () => {
    const [packages, folder] = [await installed("Django==5.2.7"), scratchDirectory()];
    await Bun.$`python3 -B -m django startproject mysite`
      .cwd(folder)
      .env({ ...process.env, PYTHONPATH: packages });
    const { files } = await readDirectory(folder);
    const tree = Object.fromEntries(files.map(({ path, content }) => [path, content]));
    await using running = await hosted(tree, { built: { packages } });
    const warnings = ["ALLOWED_HOSTS", "SQLite"].map((word) => expect.stringContaining(word));
    expect(await running.probe()).toMatchObject({ style: "wsgi", warnings });
    for (const prefix of ["", "/shop"]) {
      expect((await running.call("/", under(prefix))).text).toContain("The install worked");
      const { text } = await running.call("/admin/login/", under(prefix));
      expect(text).toContain(`href="${prefix}/static/admin/css/base.css"`);
      expect((await running.call("/static/admin/css/base.css", under(prefix))).status).toBe(200);
    }
  });

  test("numpy has the stack that it needs, in any thread", async () => {
    const code = `import concurrent.futures, numpy
det = lambda: float(numpy.linalg.det(numpy.eye(200)))
def main(): return [det(), concurrent.futures.ThreadPoolExecutor().submit(det).result()]`;
    const built = { packages: await installed("numpy>=2,<3") };
    await using running = await hosted(code, { built, variables: { OPENBLAS_NUM_THREADS: "2" } });
    expect(await running.json()).toEqual([1, 1]);
  });
});
