import { expect, test } from "bun:test";
import { repositoryRoot } from "#test/files.ts";
import { describeWith } from "#test/tools.ts";

describeWith(["ruff", "mypy"], "The project's Python", () => {
  test.each(["ruff check", "ruff format --diff", "mypy"])("passes %s", async (command) => {
    const { exitCode, stdout, stderr } = await Bun.$`${command.split(" ")}`
      .cwd(repositoryRoot)
      .nothrow()
      .quiet();
    expect(exitCode, `${stdout}${stderr}`).toBe(0);
  });
});
