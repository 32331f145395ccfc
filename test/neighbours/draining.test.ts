import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { Server } from "#test/server.ts";
import { create, fetchers, fetching, historyOf, startGate } from "./gate.ts";

test("after SIGTERM a call may end within SLESS_DRAIN_TIMEOUT, and one that is cut off has the true cause", async () => {
  await using ending = startGate();
  await using endless = startGate();
  await using server = await new Server({ SLESS_DRAIN_TIMEOUT: "7s" }).start();
  const tenant = await server.tenant();
  await create(tenant, "nodejs", fetchers.nodejs);
  const ended = tenant.text("/f", fetching(ending.url));
  await ending.holds(1);
  const cut = tenant.text("/f", fetching(endless.url)).catch(() => "cut");
  await endless.holds(1);

  const stopped = server.stop();
  // Release 0.1.20 cut calls off after three seconds.
  await Bun.sleep(3500);
  ending.open();
  expect(await Promise.all([ended, cut, stopped])).toEqual(["through", "cut", 0]);

  await server.start();
  await eventually(async () =>
    expect(await historyOf(tenant)).toMatchObject([
      { status: 200, error: null },
      { status: 503, error: expect.stringContaining("within 7 s (SLESS_DRAIN_TIMEOUT)") },
    ]),
  );
});
