import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { docsDirectory, pagesWithSections, regenerated } from "../../scripts/docs/sections.ts";

test.each(pagesWithSections)("the generated sections of %s are current", async (page) => {
  expect(readFileSync(join(docsDirectory, page), "utf8"), "Run `npm run docs`.").toBe(
    await regenerated(page),
  );
});

test.each([
  ["administration/settings.md", "| `REAPER_INTERVAL` | `5m` |"],
  ["administration/settings.md", "| `SLESS_OIDC_SCOPES` | `openid`, `offline_access` |"],
  ["administration/settings.md", "| `SLESS_DNS_SERVERS` | The system's |"],
  ["reference/cli.md", "`sless keys create <name> [--data-dir <directory>] [--json]`"],
  ["reference/cli.md", "| `--scopes <scopes>` (required) |"],
  ["reference/cli.md", "\nsless logs hello --failed\n"],
  ["reference/console-api.md", "| `POST /queues/{name}/messages` | `publish` |"],
  ["reference/sless-api.md", "| `GET /{kind}/{name}` | all | `read` |"],
  ["reference/sless-api.md", "| `PUT /{kind}/{name}/traffic` | functions, services | `deploy` |"],
])("%s has %j", async (page, part) => {
  expect(await regenerated(page)).toContain(part);
});
