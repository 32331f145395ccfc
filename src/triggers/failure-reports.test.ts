import { expect, test } from "bun:test";
import { call } from "#test/history.ts";
import { reportIfFailed } from "./failure-reports.ts";
import { causes } from "./schedule-plan.ts";

const skip = (error: string) => ({ skipped: true, status: 503, error });

test.each([
  [{ status: 302 }, []],
  [{ status: 404 }, ["The function answered 404."]],
  [{ status: 200, error: "Its later work failed." }, ["Its later work failed."]],
  [skip(causes.running), []],
  [skip(causes.lost), [causes.lost]],
])("a scheduled time that ends as %j is reported as %j", (fields, expected) => {
  const told: string[] = [];
  reportIfFailed({ reportLater: (_, { cause }) => told.push(cause) }, call(fields));
  expect(told).toEqual(expected);
});
