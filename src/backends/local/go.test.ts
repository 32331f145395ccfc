import { afterAll, beforeAll, expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { type Bench, startBench, withVariables } from "./engine.suite.ts";

const PLAIN = `package main
import ("context"; "fmt"; "net/http")
var kept [][]byte
func Hello(_ context.Context, w http.ResponseWriter, r *http.Request) {
  fmt.Println("called at", r.URL.Path)
  fmt.Fprint(w, "plain")
}
var Hog http.HandlerFunc = func(http.ResponseWriter, *http.Request) {
  for range 64 { kept = append(kept, make([]byte, 16<<20)) }
}`;

describeWith(["go", "cc"], "Go", () => {
  const server = sharedServer();
  const printed: string[] = [];
  let bench: Bench;
  const deploy = async (tree, settings = {}) => {
    const tenant = await server.tenant();
    await tenant.deploy("hello", tree, { runtime: "go", ...settings });
    return tenant;
  };
  const plainFunction = (entrypoint: string, spec = {}) =>
    bench.function(entrypoint.toLowerCase(), {
      in: "go",
      package: { packageref: bench.key("plain"), functionName: entrypoint },
      ...spec,
    });

  // The first build on a machine compiles the standard library.
  beforeAll(async () => {
    bench = await startBench({ onOutput: (_, stream, line) => printed.push(`${stream} ${line}`) });
    await bench.environment("go", "go");
    await bench.package("plain", { environment: bench.key("go"), source: await bench.archive(PLAIN) });
    expect(await bench.engine.languageStatus("go")).toEqual({ available: true });
    const { status } = await bench.built("plain").catch(() => bench.built("plain"));
    expect(status).toMatchObject({ buildstatus: "succeeded" });
  }, 500_000);
  afterAll(() => bench.stop());

  test("a plain Package is served, and what it prints is logged", async () => {
    await plainFunction("Hello");
    expect(await eventually(() => bench.text("hello", "/a/b"))).toBe("plain");
    await eventually(() => expect(printed).toContain("stdout called at /a/b"));
  });

  test("a plain function's wrong entrypoint is named", async () => {
    await plainFunction("Gone");
    await eventually(async () => expect((await bench.call("gone")).failure).toContain('named "Gone"'));
  });

  test.if(Bun.which("prlimit") !== null)("the memory limit holds", async () => {
    await plainFunction("Hog", { resources: { limits: { memory: "64Mi" } } });
    await eventually(async () => expect((await bench.call("hog")).failure).toContain("its limit is 64Mi"));
  });

  test("a snippet needs no package clause or imports, and survives a panic", async () => {
    const snippet = `var greeting = os.Getenv("GREETING")
      func Handler(w http.ResponseWriter, r *http.Request) {
        if url := r.URL; url.RawQuery != "" { panic("private") }
        fmt.Fprint(w, greeting)
      }`;
    const tenant = await deploy({ "main.go": snippet }, { env: { GREETING: "héllo\nworld" } });
    const failed = await tenant.call("/hello?panic");
    expect([failed.status, await failed.text()]).toEqual([500, "Internal Server Error"]);
    expect(await tenant.text("/hello", { headers: { "x-sless-probe": "wrong" } })).toBe("héllo\nworld");
  });

  test("a module without go.sum gets its dependency, and its packages find the variables set", async () => {
    const module = {
      "go.mod": "module a.test/hello\n\ngo 1.21\n\nrequire github.com/google/uuid v1.6.0\n",
      "config/config.go": 'package config\nimport "os"\nvar Name = os.Getenv("NAME")',
      "main.go": `package main
        import ("context"; "fmt"; "net/http"; "a.test/hello/config"; "github.com/google/uuid")
        func Greet(_ context.Context, w http.ResponseWriter, r *http.Request) {
          fmt.Fprint(w, config.Name, uuid.Nil)
        }`,
    };
    const tenant = await deploy(module, { env: { NAME: "id " } });
    expect(await tenant.text("/hello")).toBe("id 00000000-0000-0000-0000-000000000000");
  });

  test("a function runs in its own folder, from before its packages are initialised", async () => {
    const tenant = await deploy({
      "go.mod": "module a.test/hello\n\ngo 1.12\n",
      "data/word.txt": "bird",
      'data/"é".txt': "",
      "words/words.go": 'package words\nimport "os"\nvar First, _ = os.ReadFile("data/word.txt")',
      "main.go": `package main
        import ("fmt"; "net/http"; "os"; "a.test/hello/words")
        func Handler(w http.ResponseWriter, r *http.Request) {
          _, err := os.Stat(\`data/"é".txt\`)
          fmt.Fprintln(w, string(words.First), err, os.WriteFile("data/word.txt", nil, 0))
        }`,
    });
    expect(await tenant.text("/hello")).toBe("bird <nil> <nil>\n");
  });

  test.each([
    [
      "a syntax error",
      "func Handler(w http.ResponseWriter, r *http.Request) {\n\n  x := := 1\n}",
      /app\.go:3:8: syntax/,
    ],
    ["a handler of the wrong type", "\nfunc Handler() {}", /app\.go, line 2: Handler is a func\(\)/],
    [
      "a panic while loading",
      'func Handler() {}\nfunc init() { panic("early") }',
      /panic: early[\s\S]*app\.go:2/,
    ],
  ])("%s fails the deploy with its file and line", async (_, code, message) => {
    await expect(deploy({ "app.go": code })).rejects.toThrow(message);
  });

  test("without Go, the advice is how to install it", async () => {
    await using own = await startBench();
    using _ = withVariables({ PATH: "/nowhere" });
    expect(await own.engine.languageStatus("go")).toEqual({
      available: false,
      reason: expect.stringContaining("apt-get install golang-go"),
    });
  });
});
