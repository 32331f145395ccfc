import { expect, test } from "bun:test";
import { say } from "./messages/index.ts";
import { Problem } from "./problem.ts";
import { detailedResponse } from "./problem-response.ts";

test("a long log is told whole, and is searched for our sentences only at its ends", async () => {
  const noise = "npm error\n".repeat(50);
  const error = `${say("build_failed")}\n${noise}${say("caller_left")}\n${noise}${say("build_left_nothing")}`;
  expect(await detailedResponse(new Problem("build_failed", error)).json()).toMatchObject({
    error,
    details: [{ code: "build_failed" }, { code: "build_left_nothing" }],
  });
});
