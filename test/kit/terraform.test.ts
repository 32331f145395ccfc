import { beforeAll, expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "#test/eventually.ts";
import { describeWith } from "#test/tools.ts";
import { fixtureExecutable, TOKEN, Workspace } from "./workspace.ts";

for (const tool of ["terraform", "tofu"] as const) {
  describeWith([tool], `a provider under ${tool}`, () => {
    beforeAll(fixtureExecutable);

    test("installed from a mirror, it carries every kind of value there and back", async () => {
      const workspace = new Workspace(tool);
      workspace.write({ "bunfig.toml": 'preload = ["./exit.js"]', "exit.js": "process.exit(3)" });
      workspace.note(`
        name    = "a"
        text    = "\\uFEFF${"é".repeat(300)}"
        ttl     = "1m"
        numbers = [0.1, 1 / 3, 9007199254740993, -1e30, 4294967296]
        tags    = ["x", "y"]
        labels  = { __proto__ = "p", constructor = "c" }
        main    = { port = 1 }
        ports   = [{ port = 2 }, { port = 3, protocol = "udp" }]
        named   = { web = { port = 4, protocol = "" } }
        rule { port = 5 }
        timeouts {}`);
      await workspace.installFromMirror();
      await workspace.apply();

      const stored = workspace.shelf.read("a");
      expect(stored).toMatchObject({
        text: `\uFEFF${"é".repeat(300)}`,
        ttl: "60000ms",
        seen: ["0.1", String(1 / 3), "9007199254740993", `-1${"0".repeat(30)}`, "4294967296"],
        main: { port: 1, protocol: "tcp" },
        ports: [{ protocol: "tcp" }, { protocol: "udp" }],
        named: { web: { port: 4, protocol: "tcp" } },
        rule: [{ port: 5, protocol: "tcp" }],
      });
      expect(JSON.stringify(stored?.labels)).toBe('{"__proto__":"p","constructor":"c"}');
      expect(workspace.instance.attributes).toMatchObject({ ttl: "1m", timeouts: { create: "5m" } });
      await workspace.expectEmptyPlan();

      await workspace.succeed("destroy", "-auto-approve");
      expect(workspace.shelf.read("a")).toBeUndefined();
    });

    test("an update keeps stable values and private state, and a replacement renews them", async () => {
      const workspace = new Workspace(tool);
      workspace.note('name = "a"');
      await workspace.apply();
      const { uid } = workspace.instance.attributes;

      workspace.note('name = "a"\ncolour = "black"');
      const update = await workspace.plan();
      expect(update).toMatchObject({
        actions: ["update"],
        after: { uid },
        after_unknown: { revision: true },
      });
      await workspace.succeed("apply", "plan");
      expect(workspace.instance.attributes).toMatchObject({ uid, revision: 2, owner: "nobody" });

      workspace.note('name = "b"\ncolour = "black"');
      expect((await workspace.succeed("plan")).output).toContain('"a" -> "b" # forces replacement');
      workspace.note('name = "a"');
      expect(await workspace.apply()).toContain('"black" -> "yellow" # forces replacement');
      expect(workspace.instance.attributes.uid).not.toBe(uid);
    });

    test("spelling causes no change, while drift and deletion do", async () => {
      const workspace = new Workspace(tool);
      workspace.note('name = "a"\nttl = "1m"\ntext = ""\ncolour = ""\nowner = ""\ntags = []');
      await workspace.apply();
      expect(workspace.shelf.read("a")).toMatchObject({ text: null, colour: "yellow", owner: "nobody" });
      expect(workspace.instance.attributes).toMatchObject({ text: "", colour: "", tags: [], labels: null });

      workspace.note('name = "a"\nttl = "60s"\ntext = ""\nowner = ""\ntags = []');
      await workspace.expectEmptyPlan();

      workspace.shelf.write("a", { ...workspace.shelf.read("a"), text: "graffiti" });
      expect(await workspace.apply()).toContain("1 changed");
      expect(workspace.shelf.read("a")?.text).toBeNull();

      workspace.shelf.remove("a");
      expect(await workspace.apply()).toContain("1 added");
    });

    test("the plan hook keeps an imported resource's prior path until the content changes", async () => {
      const workspace = new Workspace(tool);
      workspace.write({ "one.txt": "same" });
      workspace.shelf.write("a", { name: "a", digest: Bun.SHA256.hash("same", "hex"), labels: {} });
      workspace.note('name = "a"\nsource = "one.txt"');
      await workspace.succeed("import", "kit_note.it", "a");
      expect(workspace.instance.attributes.source).toBe("");
      await workspace.expectEmptyPlan();

      workspace.write({ "one.txt": "different" });
      await workspace.apply();
      expect(workspace.instance.attributes).toMatchObject({
        source: "one.txt",
        digest: Bun.SHA256.hash("different", "hex"),
      });
    });

    test("unknown values pass through a plan, in the provider's configuration too", async () => {
      const workspace = new Workspace(tool);
      workspace.write({
        "later.tf": 'resource "terraform_data" "later" { input = "shelf" }',
        "provider.tf":
          'provider "kit" {\n directory = terraform_data.later.output\n exec { command = "x" }\n}',
      });
      workspace.note(`
        name   = "n-\${terraform_data.later.id}"
        labels = { a = terraform_data.later.output, b = "known" }
        main   = { port = length(terraform_data.later.id) }
        dynamic "rule" {
          for_each = split("e", terraform_data.later.output)
          content { port = length(rule.value) }
        }`);
      expect(await workspace.apply()).toContain("Warning: Ignoring exec");
      expect(workspace.instance.attributes).toMatchObject({
        labels: { a: "shelf", b: "known" },
        main: { port: 36, protocol: "tcp" },
        rule: [{ port: 2 }, { port: 2 }],
      });
    });

    test("validation reports every fault at its line, and loads no more than it needs", async () => {
      const workspace = new Workspace(tool);
      const marker = join(workspace.directory, "loaded");
      workspace.environment.KIT_LOAD_MARKER = marker;
      const lines = ['name = "A"', 'text = "t"', 'source = "s"', 'tags = ["X"]', 'labels = { K = "v" }'];
      workspace.note([...lines, "pinned = true", "rule {", "port = 0", "}"].join("\n"));

      const { diagnostics } = JSON.parse((await workspace.start("validate", "-json").finished).stdout);
      const located = diagnostics.flatMap(
        (found: { summary: string; range?: { start: { line: number } } }) =>
          found.range ? [`${found.range.start.line}: ${found.summary}`] : [],
      );
      expect(located.sort()).toEqual([
        "2: Invalid value for name",
        "4: Two texts",
        "5: Invalid value for tags",
        "6: Invalid value for labels",
        "7: Pinned",
        "9: Invalid value for rule",
      ]);
      expect(existsSync(marker)).toBe(false);

      workspace.note('name = "a"');
      await workspace.succeed("plan");
      expect(existsSync(marker)).toBe(true);
    });

    test("a failed create is tainted, a failed update is retried, and neither shows a secret", async () => {
      const workspace = new Workspace(tool);
      workspace.note('name = "a"\ntext = "half"');
      expect(await workspace.fail("apply", "-auto-approve")).toMatch(/Half made.*line 3.*The ink ran out/);
      expect(workspace.instance).toMatchObject({ status: "tainted", attributes: { revision: 1 } });
      workspace.editInstance({ status: undefined });

      workspace.note('name = "a"\ntext = "refuse"\npassword = "correct horse"');
      const output = await workspace.fail("apply", "-auto-approve");
      expect(output).toMatch(/Cannot update kit_note.*Refused \(sensitive value\) for \(sensitive value\)\./);
      expect(output).not.toContain(TOKEN);
      expect(workspace.instance.attributes).toMatchObject({ text: "half", password: null });
    });

    test("older state is upgraded, and newer state is refused", async () => {
      const workspace = new Workspace(tool);
      workspace.note('name = "a"\ntext = "hello"');
      await workspace.apply();

      workspace.editInstance({ schema_version: 0, attributes: { name: "a", body: "hello", retired: 1 } });
      await workspace.succeed("plan", "-refresh=false", "-detailed-exitcode");

      workspace.editInstance({ schema_version: 2 });
      expect(await workspace.fail("plan")).toContain("newer provider");
    });

    test("Ctrl-C cancels the work, and the provider lives to say so", async () => {
      const workspace = new Workspace(tool);
      workspace.note('name = "a"\ntext = "hang"');
      const { pid, finished } = workspace.start("apply", "-auto-approve");
      try {
        await eventually(() => expect(workspace.shelf.read("hanging")).toBeDefined());
      } finally {
        process.kill(-pid, "SIGINT");
      }
      expect((await finished).output).toMatch(/Cannot create kit_note.*Interrupted before it finished/);
      expect(workspace.instance).toBeUndefined();
    });

    test("a data source fetches megabytes, with a TMPDIR too long for a socket", async () => {
      const line = "x".repeat(5_000_000);
      using server = Bun.serve({
        hostname: "127.0.0.1",
        port: 0,
        fetch: (request) => new Response(request.url.endsWith("big") ? line : ""),
      });
      const workspace = new Workspace(tool);
      const temporary = join(workspace.directory, "t".repeat(150));
      mkdirSync(temporary);
      workspace.environment.TMPDIR = temporary;
      workspace.write({
        "main.tf": `
          data "kit_page" "big" { url = "${server.url}big" }
          data "kit_page" "blank" { url = "${server.url}" }
          output "sizes" { value = "\${length(data.kit_page.big.lines)}/\${length(data.kit_page.blank.lines)}" }`,
      });
      expect(await workspace.apply()).toMatch(/^(?=.*sizes = "1\/0")(?=.*Warning: Blank page)/);
      expect(workspace.stateText.includes(line)).toBe(true);
      expect(readdirSync(temporary)).toEqual([]);
    });
  });
}
