import { NODE_ADDRESS } from "../harness/layout.ts";

/** Every function here has this code, so that few images are built. It tells the witness of each event that has a `mark`, and of its loading if asked to. */
export const CODE = {
  "handler.js": `const { WITNESS, WORD, KEY, ON_LOAD } = process.env;
  if (ON_LOAD) require("node:child_process").execFileSync("wget", ["-qO-", WITNESS + ON_LOAD]);
  exports.handle = async (event) => {
    if (event.mark) await fetch(WITNESS + event.mark);
    if (event.ms) await new Promise((done) => setTimeout(done, event.ms));
    return { word: WORD, key: KEY, pod: require("node:os").hostname() };
  };`,
};

/** Sees from outside the platform what functions have really been called with. */
export function startWitness() {
  const counts = new Map<string, number>();
  const server = Bun.serve({
    hostname: NODE_ADDRESS,
    port: 0,
    idleTimeout: 0,
    fetch({ url }) {
      const mark = new URL(url).pathname.slice(1);
      counts.set(mark, (counts.get(mark) ?? 0) + 1);
      // A mark that begins so keeps its first call under way.
      return mark.startsWith("held-") && counts.get(mark) === 1 ? new Promise(() => {}) : new Response();
    },
  });
  return {
    variables: { WITNESS: server.url.href },
    countOf: (mark: string) => counts.get(mark) ?? 0,
    unseen: (marks: string[]) => marks.filter((mark) => !counts.has(mark)),
    [Symbol.dispose]: () => void server.stop(true),
  };
}
