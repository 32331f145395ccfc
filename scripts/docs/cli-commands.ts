// Each command of the CLI, with the texts of its `--help`.
import type { Command } from "commander";
import { settingOptions } from "#cli/client/setting-options.ts";
import { program } from "#cli/program.ts";
import { code, fenced, table } from "./markdown.ts";

/** The page explains these once, so they appear only in a command's usage line. */
const commonFlags = ["--data-dir <directory>", "--json"];

/** function-settings.md explains these. */
const settingFlags = settingOptions().map(({ flags }) => flags);

export function cliCommands(): Record<string, string> {
  return { commands: sectionsOf(program, "sless").join("\n\n") };
}

function sectionsOf(command: Command, name: string): string[] {
  if (command.commands.length > 0)
    return command.commands.flatMap((child) => sectionsOf(child, `${name} ${child.name()}`));
  const help = command.createHelp();
  const flags = command.options.map((option) => option.flags);
  const usage = [
    name,
    command.usage().replace("[options]", "").trim(),
    ...commonFlags.filter((flag) => flags.includes(flag)).map((flag) => `[${flag}]`),
  ];
  const hasSettings = settingFlags.every((flag) => flags.includes(flag));
  const describedElsewhere = [...commonFlags, ...(hasSettings ? settingFlags : [])];
  const rows = [
    ...help.visibleArguments(command).map((it) => [code(`<${it.name()}>`), prose(it.description)]),
    ...command.options
      .filter((option) => !describedElsewhere.includes(option.flags))
      .map((option) => [
        code(option.flags) + (option.mandatory ? " (required)" : ""),
        prose(help.optionDescription(option)),
      ]),
  ];
  if (hasSettings)
    rows.push([settingFlags.map(code).join(", "), "See [Function settings](function-settings.md)"]);
  const examples = examplesOf(command);
  return [
    `### ${name}`,
    `${code(usage.filter(Boolean).join(" "))}\n\n${prose(command.description())}.`,
    rows.length > 0 ? table(["Option", "Description"], rows) : "",
    examples && fenced("sh", examples),
  ].filter(Boolean);
}

/** Commander keeps the text after the options private, and gives it only to the help's output. */
function examplesOf(command: Command): string {
  let printed = "";
  command.configureOutput({ writeOut: (text) => (printed += text) }).outputHelp();
  return (printed.split("Examples:")[1]?.match(/(?<=^ {2})sless .*/gm) ?? []).join("\n");
}

/** A help text is plain, so Markdown must not take its `<name>` for a tag or its `*` for emphasis. */
function prose(text: string): string {
  return text.replace(/^./, (first) => first.toUpperCase()).replace(/[<*]/g, "\\$&");
}
