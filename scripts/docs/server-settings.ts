// A table for each group of the server's environment variables, with the defaults that their schema has.
import type { z } from "zod";
import { settingSchemas } from "#app/settings.ts";
import { type SettingReference, settingsReference } from "#app/settings-reference.ts";
import { code, table } from "./markdown.ts";

export function serverSettings(): Record<string, string> {
  const tables = Object.entries(settingsReference).map(([group, settings]) => {
    const rows = Object.entries<SettingReference>(settings).map(([name, [description, fallback]]) => [
      code(name),
      defaultOf(Object(settingSchemas)[name]) || (fallback ?? ""),
      description,
    ]);
    return [group, table(["Variable", "Default", "Description"], rows)];
  });
  return Object.fromEntries(tables);
}

function defaultOf(schema: z.ZodType | undefined): string {
  const value = schema?.parse(undefined) ?? [];
  // The schema keeps a duration's default in milliseconds, which is not how it is written.
  const isDuration = schema?.safeParse("10s").data === 10_000;
  return isDuration ? code(durationText(Number(value))) : [value].flat().map(code).join(", ");
}

function durationText(milliseconds: number): string {
  const seconds = milliseconds / 1000;
  if (seconds % 3600 === 0) return `${seconds / 3600}h`;
  return seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`;
}
