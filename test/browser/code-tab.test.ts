import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { LocalTokens } from "#auth/local-tokens.ts";
import { eventually } from "#test/eventually.ts";
import type { Tree } from "#test/files.ts";
import { sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { zipOf } from "#test/v1.ts";
import { needing, saying, settle } from "../shipping/failed-code.suite.ts";
import { linkFor, sharedBrowser, type Visit } from "./browser.ts";

const server = sharedServer();
const EDIT = "**/functions/f/code";

const editor = ({ page }: Visit) => page.getByRole("textbox", { name: /^Code of/ });
const shows = (visit: Visit, text: string) => editor(visit).getByText(text).waitFor();
const item = ({ page }: Visit, name: string) =>
  page.getByRole("treeitem", { name: new RegExp(`^${name}( changed)?$`) });
const count = ({ page }: Visit, text: string | RegExp) => page.getByText(text).count();
const save = ({ page }: Visit) => page.keyboard.press("Control+S");

const storedDrafts = ({ page }: Visit) =>
  page.evaluate(async () => {
    const ended = (request) =>
      new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
    const [{ name }] = await indexedDB.databases();
    const database = await ended(indexedDB.open(name));
    const [store] = database.objectStoreNames;
    return ended(database.transaction(store).objectStore(store).count());
  });

async function downloaded(visit: Visit) {
  const [download] = await Promise.all([
    visit.page.waitForEvent("download"),
    visit.click("button", "Download the file"),
  ]);
  return Bun.file(await download.path());
}

describeWith(["chromium-headless-shell"], "the Code tab", () => {
  const open = sharedBrowser();

  async function openCode(tenant: Tenant) {
    const visit = await open(linkFor(server.url, tenant));
    await visit.click("link", "f");
    await editor(visit).waitFor();
    return visit;
  }

  async function withFunction(tree: Tree = { "index.js": saying("one") }, sub?: string) {
    const tenant = await server.tenant(sub);
    await tenant.deploy("f", tree);
    return tenant;
  }

  test("failed code outlasts a setting, Try again builds what is in the editor, and a discard ends it", async () => {
    const tenant = await withFunction();
    await settle(tenant, "PUT /functions/f/code", { files: needing("two", "WORD") });
    await settle(tenant, "PATCH /functions/f", { timeout_sec: 9 });
    await using visit = await openCode(tenant);
    await shows(visit, "two");
    await visit.sees("This code failed, and is not deployed");
    await visit.expectAccessible();

    await visit.write(saying("three"));
    await visit.click("button", "Try again");
    await eventually(async () => expect((await tenant.settled("f")).code).toBe(saying("three")), 60_000);
    await visit.sees("This code failed, and is not deployed");
    await visit.click("button", "Discard the failed deploy");
    await visit.click("button", "Discard");
    await shows(visit, "one");
    await visit.sees("No changes");
    expect(await tenant.settled("f")).toMatchObject({ status: "ready", timeout_sec: 9 });
    expect(visit.complaints).toEqual([]);
  });

  test("typed code whose build failed outlasts someone else's deploy, and code that has served is let go", async () => {
    const tenant = await withFunction();
    await settle(tenant, "PUT /functions/f/code", { files: needing("two", "WORD") });
    await using visit = await openCode(tenant);
    await visit.write(saying("mine"));
    await save(visit);
    await eventually(async () => expect((await tenant.settled("f")).code).toBe(saying("mine")), 60_000);
    await visit.sees("This code failed, and is not deployed");
    await visit.click("link", "Keys");

    const colleague = await tenant.withKey({ name: "ci", scopes: ["read", "deploy"] });
    const theirs = { files: needing("theirs", "WORD"), settings: { build_env_vars: { WORD: "1" } } };
    await settle(colleague, "PUT /functions/f/code", theirs);
    await visit.page.goBack();
    await visit.page.reload();
    await visit.sees("Someone else has changed this function");
    await shows(visit, "mine");

    // The page is left before this build ends, so only the list of versions can tell that it served.
    const held = await visit.hold("PATCH", EDIT);
    await visit.click("button", "Deploy mine anyway");
    await held.arrived();
    await visit.click("link", "Keys");
    held.release();
    await visit.page.getByRole("button", { name: "Drafts" }).waitFor({ state: "detached" });
    await eventually(async () => expect(await tenant.text("/f")).toBe("mine"), 60_000);
    await tenant.settled("f");
    await settle(colleague, "PUT /functions/f/code", { files: { "index.js": saying("later") } });
    await visit.page.goBack();
    await visit.page.reload();
    await eventually(async () => expect(await storedDrafts(visit)).toBe(0));
    await shows(visit, "later");
    await visit.sees("No changes");
  });

  test("code that does not load for want of a variable is deployed when that is saved", async () => {
    const tenant = await withFunction();
    await using visit = await openCode(tenant);
    await visit.write(`if (!process.env.A) throw new Error("No A");\n${saying("two")}`);
    await save(visit);
    await visit.sees("The changes were not deployed");
    await visit.click("link", "Variables");
    await visit.click("button", "Edit variables");
    await visit.page.getByLabel("Name 1").fill("A");
    await visit.page.getByLabel("Value 1").fill("!");
    await visit.click("button", "Save");
    await visit.page.getByRole("dialog").waitFor({ state: "detached" });
    expect([await tenant.text("/f"), await count(visit, "not deployed")]).toEqual(["two!", 0]);
  });

  test("on a slow network a second Ctrl-S waits its turn, and text typed after it stays", async () => {
    const tenant = await withFunction();
    await using visit = await openCode(tenant);
    const held = await visit.hold("PATCH", EDIT);
    await visit.write(saying("two"));
    await visit.page.getByRole("button", { name: "Deploy", exact: true }).dblclick();
    await held.arrived();
    await visit.write(saying("three"));
    await save(visit);
    await visit.sees("and then again with your latest changes");
    await visit.write(saying("one"));
    held.release();

    await visit.wasTold("Deployed, without your later changes");
    expect([await tenant.text("/f"), held.count]).toEqual(["three", 2]);
    await visit.sees("Changes are not deployed");
    await save(visit);
    await visit.sees("No changes");
    expect(await tenant.text("/f")).toBe("one");
  });

  test("after a cut connection the page says what happened, and finds no conflict", async () => {
    const tenant = await withFunction();
    await using visit = await openCode(tenant);
    await visit.cut("PATCH", EDIT, "after");
    await visit.write(saying("two"));
    await save(visit);
    await visit.sees("No changes");
    expect([await tenant.text("/f"), await count(visit, /not deployed|has changed/)]).toEqual(["two", 0]);

    await visit.cut("PATCH", EDIT, "before");
    await visit.write(saying("three"));
    await visit.click("button", "Deploy");
    await visit.sees("the server has no record of this change");
    await shows(visit, "three");
    expect(await tenant.text("/f")).toBe("two");
  });

  test("a conflict says whose change it was, and deploying anyway shows code that does not load", async () => {
    const tenant = await withFunction();
    await tenant.deploy("f", { "index.js": saying("two") });
    await using visit = await openCode(tenant);
    await visit.write("module.exports = (;");
    const colleague = await tenant.withKey({ name: "ci", scopes: ["read", "deploy"] });
    await colleague.api("PUT /functions/f/code", { code: saying("theirs") });
    await save(visit);
    await visit.sees("Someone else has changed this function");
    await visit.sees(/Key “ci”.*deployed other code/);
    await visit.expectAccessible();

    await visit.click("button", "Deploy mine anyway");
    await visit.sees(/SyntaxError/);
    const later = await visit.anotherTab();
    await later.sees(/SyntaxError/);
    await shows(later, "(;");
    await later.page.close();
    expect(await tenant.text("/f")).toBe("theirs");

    await tenant.api("POST /functions/f/rollback");
    await visit.refresh();
    await visit.sees(/You \(Console\): rolled back/);
    expect(await count(visit, "Someone else")).toBe(0);
  });

  test("a draft outlasts an expired token, is shared by two tabs, and outlives its function", async () => {
    const tenant = await withFunction(undefined, "ann");
    await using visit = await openCode(tenant);
    const tokens = new LocalTokens(readFileSync(join(server.dataDirectory, "signing-key")));
    const authorization = `Bearer ${await tokens.issue("ann", -3_600_000)}`;
    await visit.route(EDIT, (route) =>
      route.continue({ headers: { ...route.request().headers(), authorization } }),
    );
    await visit.write(saying("two"));
    await save(visit);
    await visit.signIn(tenant);
    await shows(visit, "two");

    const other = await visit.anotherTab();
    await shows(other, "two");
    await save(other);
    await visit.sees("No changes");
    await shows(visit, "two");
    expect([await tenant.text("/f"), await count(visit, "has changed")]).toEqual(["two", 0]);

    await other.wasTold("Deployed");

    // A tab that only looks on may lag, so what it wrote back could undo later typing.
    await visit.page.evaluate("window.written = 0; BroadcastChannel.prototype.postMessage = () => written++");
    for (const word of ["other", "two", "three"]) {
      await other.write(saying(word));
      await shows(visit, word);
    }
    expect(await visit.page.evaluate("written")).toBe(0);
    await tenant.api("DELETE /functions/f");
    const later = await visit.anotherTab();
    await later.sees("Your changes to its code are kept");
    expect(await (await downloaded(later)).text()).toBe(saying("three"));
    await later.expectAccessible();
    await later.cut("POST", "**/api/functions", "before");
    await later.click("button", "Create it again");
    await later.sees("the server has no record of this change");
    expect(await count(later, "was not created")).toBe(0);
    await later.click("button", "Create it again");
    await later.sees("No changes");
    expect(await tenant.text("/f")).toBe("three");
  });

  test("files and folders are renamed, added and made by keyboard beside node_modules, in one deploy", async () => {
    const logo = new Uint8Array([137, 80, 0, 255]);
    const vendored = Array.from({ length: 250 }, (_, at) => [`node_modules/m${at}.js`, " ".repeat(5000)]);
    const tenant = await withFunction({
      ...Object.fromEntries(vendored),
      "index.js": saying("one"),
      "assets/deep/logo.png": logo,
      "assets/deep/run.sh": "echo one",
    });
    await tenant.api("PATCH /functions/f/code", { files: { "assets/deep/run.sh": { executable: true } } });
    await using visit = await openCode(tenant);
    const { page } = visit;
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const focused = () => page.locator(":focus").getAttribute("data-path");
    expect(await page.getByRole("treeitem").allTextContents()).toEqual([
      "assets",
      "deep",
      "logo.png",
      "run.sh",
      "index.js",
      "node_modules",
    ]);

    await item(visit, "index.js").focus();
    await press("End", "ArrowRight", "End");
    expect(await focused()).toBe("node_modules/m249.js");
    await press("ArrowLeft", "ArrowLeft", "r", "Enter");
    await shows(visit, "echo one");
    await visit.write("echo two");
    await item(visit, "run.sh").focus();
    await press("Home", "F2");
    await page.getByLabel("Folder path").fill("static");
    await press("Enter");

    await item(visit, "index.js").click();
    await visit.click("button", "Rename the file");
    await page.getByLabel("File path").fill("src/web.js");
    expect(await page.getByRole("dialog").getByLabel("Entrypoint").inputValue()).toBe("src/web.js");
    await visit.expectAccessible();
    await visit.click("button", "Rename");
    await visit.click("button", "New file");
    await page.getByLabel("File path").fill("notes.txt");
    await press("Enter");
    await page.locator('[aria-label="Code of notes.txt"]:focus').waitFor();
    await page.keyboard.insertText("noted");
    await visit.click("button", "Add a file from this computer");
    const buffer = Buffer.from([0, 1, 2]);
    await page.getByLabel("File", { exact: true }).setInputFiles({ name: "a.bin", mimeType: "a/b", buffer });
    await visit.click("button", "Add");
    await visit.sees("This file is binary");
    await save(visit);
    await visit.sees("No changes");

    const { body } = await tenant.api("GET /functions/f/files");
    expect(body.entrypoint).toBe("src/web.js");
    expect(body.files.filter((file) => !file.vendored)).toMatchObject([
      { path: "a.bin", size: 3 },
      { path: "notes.txt", text: "noted" },
      { path: "src/web.js", text: saying("one") },
      { path: "static/deep/logo.png" },
      { path: "static/deep/run.sh", text: "echo two", executable: true },
    ]);
    await page.getByLabel("Filter files").fill("LOGO");
    await item(visit, "notes.txt").waitFor({ state: "detached" });
    await item(visit, "logo.png").click();
    expect(await (await downloaded(visit)).bytes()).toEqual(logo);
    await visit.expectAccessible();
    expect(visit.complaints).toEqual([]);
  });

  test("an upload says what it left out of the zip", async () => {
    const tenant = await withFunction();
    await using visit = await openCode(tenant);
    await visit.write(saying("typed"));
    await visit.click("button", "Upload a zip");
    await visit.sees("including what is in the editor");
    const buffer = Buffer.from(await zipOf({ "index.js": saying("zipped"), ".env": "A=1" }));
    await visit.page
      .getByLabel("Zip archive")
      .setInputFiles({ name: "a.zip", mimeType: "application/zip", buffer });
    await visit.click("button", "Upload and deploy");
    await visit.sees(/left out of the zip.*: \.env\./);
    await shows(visit, "zipped");
    expect(await count(visit, "has changed")).toBe(0);
  });
});
