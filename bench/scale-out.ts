// Eight calls at once to a serial function that may have ten instances, against one call.
import { Server } from "#test/server.ts";
import { type Figure, mediansOf, milliseconds, timed } from "./figures.ts";

const SLEEPER = { "index.php": `<?php function handler($context) { sleep(1); return "done"; }` };

export async function* scaleOut(): AsyncGenerator<Figure> {
  await using server = await new Server().start();
  const tenant = await server.tenant();
  // Each burst meets a new function, which has only the one instance that its deploy started.
  const bursts = [8, 1].map((count) => async (round: number) => {
    const name = `f-${count}-${round}`;
    await tenant.deploy(name, SLEEPER, { runtime: "php", maxScale: 10 });
    return timed(async () => {
      const answers = await Promise.all(Array.from({ length: count }, () => tenant.text(`/${name}`)));
      if (answers.some((answer) => answer !== "done")) throw new Error(`It answered ${answers}.`);
    });
  });
  const [eight, one] = await mediansOf(5, bursts);
  yield {
    work: "Eight PHP calls of 1 s with max_scale = 10, against one",
    detail: `${milliseconds(eight)} against ${milliseconds(one)}`,
    value: eight / one,
    unit: "×",
    goal: { atMost: 2 },
  };
}
