import { expect } from "bun:test";

export async function promtool(...args: string[]) {
  const { exitCode, stdout, stderr } = await Bun.$`promtool ${args}`.nothrow().quiet();
  expect(exitCode, `${stdout}${stderr}`).toBe(0);
}
