import { InvalidArgumentError, Option } from "commander";
import { byName, keysExcept, type Setting, type SettingChanges, settings } from "#functions/settings.ts";

/** The console API spells the lifetime as a duration, so `--ttl` is not among these. */
const keys = keysExcept("ttlSec");

/** The flags of `sless deploy` for a function's settings, made from their table. */
export function settingOptions(): Option[] {
  return keys.flatMap((key) => {
    const setting: Setting = settings[key];
    const flag = setting.name.replaceAll("_", "-");
    const choices = setting.type === "choice" ? ` One of ${setting.choices.join(", ")}.` : "";
    const help = `${setting.description}${choices}${setting.default ? ` (default: ${setting.default})` : ""}`;
    if (setting.type === "boolean")
      return [new Option(`--${flag}`, help), new Option(`--no-${flag}`, `undo --${flag}`)];
    return setting.type === "integer"
      ? new Option(`--${flag} <number>`, help).argParser(wholeNumber)
      : new Option(`--${flag} <text>`, help);
  });
}

/** The settings that those flags gave. An empty text unsets one, unless it has a meaning of its own. */
export function settingsInOptions(options: object): SettingChanges<(typeof keys)[number]> {
  return byName(keys, (setting) => {
    const given = Object(options)[new Option(`--${setting.name.replaceAll("_", "-")}`).attributeName()];
    return given === "" && setting.type === "text" && !setting.keepsEmpty ? null : given;
  });
}

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}
