// The table of a function's settings.
import { defaults } from "#controller/constants.ts";
import { type Setting, type SettingKey, settingKeys, settings } from "#functions/settings.ts";
import { code, table } from "./markdown.ts";

export function functionSettings(): Record<string, string> {
  const rows = settingKeys.map((key) => {
    const setting: Setting = settings[key];
    return [code(setting.name), valuesOf(setting), defaultOf(key), setting.scope, setting.description];
  });
  return { settings: table(["Setting", "Values", "Default", "Belongs to", "Description"], rows) };
}

function valuesOf(setting: Setting): string {
  if (setting.type === "choice") return setting.choices.map(code).join(", ");
  if (setting.type === "boolean") return "`true`, `false`";
  if (setting.type === "text") return "Text";
  if (setting.type !== "integer")
    return setting.type === "functions" ? "A list of names" : "[An object](versions.md#rollouts)";
  return setting.max ? `${setting.min} to ${setting.max}` : `${setting.min} or more`;
}

function defaultOf(key: SettingKey): string {
  const { default: usual }: Setting = settings[key];
  if (usual === undefined) return "";
  const onV1 = Object(defaults)[key] ?? usual;
  return onV1 === usual ? code(usual) : `${code(usual)}; ${code(onV1)} on \`/v1\``;
}
