// The server's messages in the Russian console, in Chromium.
import { expect, test } from "bun:test";
import { englishIn } from "#test/english.ts";
import { sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { russian } from "#web/i18n/russian/index.ts";
import { linkFor, sharedBrowser, type Visit } from "./browser.ts";

const server = sharedServer();

/** Waits for this text. The page, apart from the editor, then has no English but these words of a user or a tool. */
async function seesInRussian(visit: Visit, text: string | RegExp, ...foreign: string[]) {
  await visit.sees(text);
  const shown = await visit.page.locator("body").innerText();
  const code = await visit.page.locator(".cm-line").allInnerTexts();
  expect(englishIn(shown, ...foreign, ...code.filter((line) => line.trim()))).toEqual([]);
  for (const words of foreign) expect(shown).toContain(words);
}

describeWith(["chromium-headless-shell"], "the server's messages in the console", () => {
  const open = sharedBrowser();

  async function visitFunction(tenant: Tenant, tab: string) {
    const visit = await open(linkFor(server.url, tenant), { locale: "ru-RU" });
    await visit.page.getByRole("heading", { level: 1 }).waitFor();
    await visit.page.goto(`${server.url}/console/#/functions/f/${tab}`);
    return visit;
  }

  async function deploy({ page }: Visit, code: string) {
    await page.locator(".cm-content").click();
    await page.keyboard.press("Control+A");
    await page.keyboard.insertText(code);
    await page.keyboard.press("Control+S");
  }

  test("a warning, a load failure, a call's error and a failed build are Russian", async () => {
    const tenant = await server.tenant();
    await tenant.deploy(
      "f",
      { "index.js": "module.exports = () => process.exit(3);" },
      { buildEnv: { A: "b" } },
    );
    await using visit = await visitFunction(tenant, "code");
    await seesInRussian(visit, "Переменные сборки не использованы");

    await deploy(visit, 'require("left-pad");');
    await seesInRussian(visit, "Функция не загружается: index.js, строка 1: Не найден модуль «left-pad».");
    await visit.page.locator(".cm-lintRange-error").first().hover();
    await visit.page.locator(".cm-diagnostic").getByText("Не найден модуль «left-pad»").waitFor();

    await visit.click("button", russian.Send);
    // A response's body is shown as its caller gets it.
    await seesInRussian(
      visit,
      "Процесс функции завершился (код выхода 3).",
      "error sending request to function",
    );
    await visit.click("link", russian.History);
    await visit.page.getByRole("table").getByText("Процесс функции завершился").waitFor();
    await seesInRussian(visit, "Процесс функции завершился (код выхода 3).");

    const output = "the compiler is unhappy";
    await tenant.api("PATCH /functions/f", { build_command: `echo ${output}; exit 2` });
    await tenant.settled("f");
    await visit.refresh();
    await seesInRussian(visit, "Команда сборки: ошибка (код выхода 2).", output);
    await visit.expectAccessible();
  });

  test.each([
    ["ru-RU", russian, "Имя: нужно от 1 до 64 печатных символов"],
    ["en-GB", undefined, "Name: must be 1 to 64 printable characters"],
  ])("a refusal names a field by its label (%s)", async (locale, texts, refusal) => {
    const label = (text: string) => texts?.[text] ?? text;
    await using visit = await open(linkFor(server.url, await server.tenant()), { locale });
    await visit.click("link", label("Keys"));
    await visit.click("button", label("Create key"));
    await visit.page.getByRole("dialog").getByLabel(label("Name")).fill("a\u200bb");
    await visit.page.getByLabel("deploy: ").check();
    await visit.click("button", label("Create"));
    await visit.sees(refusal);
  });

  test("the log has the platform's lines in Russian, and the function's as it printed them", async () => {
    const tenant = await server.tenant();
    const code = 'module.exports = () => { console.log("The caller left."); return { status: 500 }; };';
    await tenant.deploy("f", { "index.js": code }, { async: true, maxRetries: 0, onFailure: "absent" });
    await tenant.text("/f");
    await using visit = await visitFunction(tenant, "logs");
    await visit.sees("The caller left.");
    await seesInRussian(
      visit,
      "не удалось вызвать absent по настройке on_failure. Функции с таким именем нет.",
      "The caller left.",
    );
  });
});
