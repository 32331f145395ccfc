// The reference of a function's settings, made from their table.
import { join } from "node:path";
import { defaults } from "#controller/constants.ts";
import { type Setting, settingKeys, settings } from "#functions/settings.ts";

export const settingsPagePath = join(
  import.meta.dir,
  "..",
  "..",
  "docs",
  "reference",
  "function-settings.md",
);

const HEAD = `<!-- Made by \`npm run docs\` from src/functions/settings.ts. -->

# A function's settings

Each has this name in the console API, \`/v1\`, \`fission_simple_function\`, \`sless_function\` and \`sless_service\`. With
hyphens it is a flag of \`sless deploy\`, and in camel case a field of the sless.io objects. [Doors](doors.md#what-differs)
has the exceptions, with routes and variables.

A setting of the version makes a new version when it changes, and a rollback restores it. A rollback leaves the others alone.

| Setting | Takes | Default | Of the | Meaning |
| --- | --- | --- | --- | --- |
`;

function valuesOf(setting: Setting): string {
  if (setting.type === "choice") return setting.choices.map((choice) => `\`${choice}\``).join(", ");
  if (setting.type === "boolean") return "`true`, `false`";
  if (setting.type === "text") return "Text";
  if (setting.type !== "integer")
    return setting.type === "functions" ? "A list of names" : "[An object](../guides/versions.md#rollouts)";
  return setting.max ? `${setting.min} to ${setting.max}` : `${setting.min} or more`;
}

export function settingsPage(): string {
  const rows = settingKeys.map((key) => {
    const setting: Setting = settings[key];
    const usual = setting.default === undefined ? "" : `\`${setting.default}\``;
    const shown = key in defaults ? `${usual}; \`${Object(defaults)[key]}\` on \`/v1\`` : usual;
    return `| \`${setting.name}\` | ${valuesOf(setting)} | ${shown} | ${setting.scope} | ${setting.description} |\n`;
  });
  return HEAD + rows.join("");
}
