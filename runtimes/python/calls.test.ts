// What the adapter tells the invoker of a framework's exceptions and of its work after the answer.
import { expect, test } from "bun:test";
import { AWAIT_HEADER, INVOKER_HEADER, THROWN_HEADER, WORKING_HEADER } from "#languages/adapter.ts";
import { eventually } from "#test/eventually.ts";
import { describeWith } from "#test/tools.ts";
import { hosted } from "./hosts.suite.ts";
import { installed } from "./libraries.suite.ts";

const asInvoker = (id: string, others = {}) => ({
  headers: { [INVOKER_HEADER]: "key", "x-request-id": id, ...others },
});

describeWith(["python3"], "the Python adapter's calls", () => {
  test("FastAPI's calls have their own lines, their exception, and their background tasks", async () => {
    const packages = await installed("fastapi==0.104.1", "uvicorn==0.20.0", "h11==0.12.0", "click==7.1.2");
    const code = `import asyncio, fastapi, time
app = fastapi.FastAPI()
@app.get("/throw")
def throw(): raise KeyError("Boom")
def work(word):
    time.sleep(0.05)
    print("after", word)
@app.get("/{word}")
async def say(word: str, tasks: fastapi.BackgroundTasks):
    print("said", end=" ")
    await asyncio.sleep(0.03)
    print(word)
    tasks.add_task(work, word)
`;
    await using running = await hosted(code, { invokerKey: "key", built: { packages } });
    const threw = await running.call("/throw", asInvoker("t"));
    expect([threw.status, threw.headers[THROWN_HEADER]]).toEqual([500, "KeyError%3A%20%27Boom%27"]);
    expect((await running.call("/throw")).headers[THROWN_HEADER]).toBeUndefined();

    const follow = async (word: string) => {
      const token = (await running.call(`/${word}`, asInvoker(word))).headers[WORKING_HEADER];
      const awaited = () => running.call("/", asInvoker("", { [AWAIT_HEADER]: token }));
      expect([(await awaited()).status, (await awaited()).status]).toEqual([204, 421]);
      await eventually(() => {
        for (const verb of ["said", "after"])
          expect(running.output).toContain(`out ${word}] ${verb} ${word}\n`);
      });
    };
    await Promise.all([..."abcdefgh"].map(follow));
  });

  test("a probe waits while an async handler blocks the loop", async () => {
    const code = `import time
async def main():
    print("blocking", flush=True)
    time.sleep(0.3)
    print("free at", time.time() * 1000, "ms", flush=True)
`;
    await using running = await hosted(code);
    const call = running.call("/");
    await eventually(() => expect(running.output).toContain("blocking"));
    await running.probe();
    const answeredAt = Date.now() + 1;
    await call;
    await eventually(() => expect(running.output).toContain(" ms"));
    expect(answeredAt).toBeGreaterThanOrEqual(Number(/free at (\S+)/.exec(running.output)?.[1]));
  });

  test("an unfinished line of a job that outlasts its call is not lost", async () => {
    const code = `import concurrent.futures, time
pool = concurrent.futures.ThreadPoolExecutor(1)
def main(): pool.submit(lambda: (time.sleep(0.05), print("open", end="")))
`;
    await using running = await hosted(code);
    await running.call("/", asInvoker("r"));
    await eventually(() => expect(running.output).toContain("out r] open\n"));
  });

  test("Django's 500 has its exception", async () => {
    const code = `from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import path
settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"])
urlpatterns = [path("", lambda request: 1 / 0)]
application = get_wsgi_application()
`;
    const built = { packages: await installed("Django==5.2.7") };
    await using running = await hosted(code, { invokerKey: "key", built });
    expect((await running.call("/", asInvoker("r"))).headers[THROWN_HEADER]).toStartWith("ZeroDivisionError");
  });
});
