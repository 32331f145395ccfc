import { expect, test } from "bun:test";
import { failureOfPod, indexOutageIn } from "./build-failure.ts";

// The first of each pair is what the installer printed when its index answered 503, and the second when it was down.
test.each([
  "npm error code E503\nnpm error 503 Service Unavailable - GET http://index/ms",
  "npm error code ECONNREFUSED\nnpm error syscall connect",
  "Could not fetch URL http://index/simple/x/: HTTPConnectionPool(host='index', port=80): Max retries exceeded with url: /simple/x/ (Caused by ResponseError('too many 503 error responses')) - skipping",
  "Could not fetch URL http://index/simple/x/: connection error: HTTPConnectionPool(host='index', port=80): Max retries exceeded with url: /simple/x/ (Caused by NewConnectionError(",
  "go: example.test/x@v1.0.0: reading http://index/example.test/x/@v/v1.0.0.mod: 503 Service Unavailable\n\tserver response: away",
  'go: example.test/x@v1.0.0: Get "http://index/example.test/x/@v/v1.0.0.mod": dial tcp 127.0.0.1:80: connect: connection refused',
  "Could not fetch specs from http://index/ due to underlying error <bad\nresponse Service Unavailable 503 (http://index/specs.4.8.gz)>",
  "Could not fetch specs from http://index/ due to underlying error\n<Errno::ECONNREFUSED: Failed to open TCP connection to index:80",
  '  The "http://index/packages.json" file could not be downloaded (HTTP/1.1 503 Service Unavailable)',
  '  The "http://index/packages.json" file could not be downloaded: Failed to open stream: Connection refused',
])("an index was away: %#", (said) => {
  expect(indexOutageIn(`Installing.\n${said}\nIt failed.`)).toBe(said.split("\n")[0].trim());
});

test.each([
  "npm error code E404\nnpm error 404 Not Found - GET http://index/nope",
  "npm error code ENOTFOUND",
  "Error: connect ECONNREFUSED 127.0.0.1:5432\n    at TCPConnectWrap.afterConnect",
  "ERROR: No matching distribution found for x",
  "go: example.test/x@v1.0.0: reading http://index/example.test/x/@v/v1.0.0.mod: 404 Not Found",
  "Could not fetch specs from http://index/ due to underlying error <bad response Not Found 404",
  `npm error code E503\n${"A later step prints much, and fails.\n".repeat(200)}`,
])("the code is to blame: %#", (log) => {
  expect(indexOutageIn(log)).toBeUndefined();
});

const ended = (terminated: object) => ({ initContainerStatuses: [{ state: { terminated } }] });

test.each([
  [
    { reason: "Evicted", message: "The node was low on resource: memory." },
    true,
    "evicted. The node was low",
  ],
  [
    { reason: "Evicted", message: 'Usage of EmptyDir volume "task" exceeds the limit "2Gi".' },
    false,
    "2048 MB of disk",
  ],
  [
    { conditions: [{ type: "DisruptionTarget", status: "True", message: "Taint manager" }] },
    true,
    "Taint manager",
  ],
  [ended({ exitCode: 137, reason: "ContainerStatusUnknown" }), true, "its pod is gone"],
  [ended({ exitCode: 137, reason: "OOMKilled" }), false, "out of memory"],
  [
    ended({ exitCode: 128, reason: "StartError", message: "no such file or directory" }),
    false,
    "old-base is of another",
  ],
  [ended({ exitCode: 1, reason: "Error" }), false, "The build failed:"],
])("a pod with the status %j is tried again: %p", async (status, isTriedAgain, told) => {
  const failure = await failureOfPod({ metadata: {}, status }, async () => "", {
    buildDiskMb: 2048,
    base: "old-base",
  });
  expect([Boolean(failure.isInterruption), failure.cause]).toEqual([
    isTriedAgain,
    expect.stringContaining(told),
  ]);
});
