import { afterEach, expect, jest, test } from "bun:test";
import { ChangeFeed } from "./change-feed.ts";

afterEach(() => jest.useRealTimers());

test("past changes are kept while writes go on, and all but the latest few are dropped once they have paused", async () => {
  jest.useFakeTimers();
  const feed = new ChangeFeed(1);
  const publish = (revision) => {
    const metadata = { namespace: "n", name: `v${revision}` };
    feed.publish({
      revision,
      kind: "k",
      after: metadata,
      json: JSON.stringify({ metadata }).padEnd(100_000),
    });
  };
  const nameAfter = async (revision) => {
    const options = { resourceVersion: String(revision), signal: new AbortController().signal };
    return (await feed.watch("k", options).next()).value.object.metadata.name;
  };

  for (const revision of [2, 3, 4]) {
    publish(revision);
    jest.advanceTimersByTime(4000);
  }
  expect(await nameAfter(1)).toBe("v2");

  const current = nameAfter(4);
  jest.advanceTimersByTime(2000);
  await expect(nameAfter(1)).rejects.toMatchObject({ code: "expired" });
  expect(await nameAfter(2)).toBe("v3");
  publish(5);
  expect(await current).toBe("v5");

  jest.advanceTimersByTime(6000);
  await expect(nameAfter(2)).rejects.toMatchObject({ code: "expired" });
});
