// A private function that is called with an API key, against the same function in public.
import { Server } from "#test/server.ts";
import { type Figure, mediansOf, shown } from "./figures.ts";
import { HELLO } from "./gateway.ts";
import { requestsPerSecond } from "./load.ts";

export async function* keys(): AsyncGenerator<Figure> {
  await using server = await new Server({ SLESS_RATE_LIMIT: "0" }).start();
  const tenant = await server.tenant();
  await tenant.deploy("hello", HELLO);
  const { token } = await tenant.withKey({ scopes: ["invoke"], functions: ["hello"], expires_in: "1d" });
  const url = `${server.url}/fn/${tenant.namespace}/hello`;
  // One function is switched back and forth, since two processes of the same code differ by several percent.
  const loads = [true, false].map((isPrivate) => async () => {
    await tenant.api("PATCH /functions/hello", { private: isPrivate });
    const { status } = await fetch(url);
    if (status !== (isPrivate ? 401 : 200))
      throw new Error(`A call with no key was answered with ${status}.`);
    return requestsPerSecond(url, 2, isPrivate ? ["--header", `Authorization: Bearer ${token}`] : []);
  });
  await mediansOf(2, loads);

  const [withKey, without] = await mediansOf(25, loads);
  yield {
    work: "Warm calls with a key, against public ones",
    detail: `${shown(withKey)} requests/s against ${shown(without)}`,
    value: withKey / without,
    unit: "×",
    goal: { atLeast: 0.9 },
  };
}
