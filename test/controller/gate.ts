/** Holds builds and runs at a known point, and counts them: each calls in here, and waits until it opens. */
export function startGate() {
  const arrivals: string[] = [];
  const opened = Promise.withResolvers<void>();
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch({ url }) {
      arrivals.push(new URL(url).pathname.slice(1));
      await opened.promise;
      return new Response();
    },
  });
  const passage = (name: string) =>
    `new Promise((pass) => require('http').get('${server.url}${name}', (answer) => pass(!answer.resume())))`;
  return {
    arrivals,
    open: opened.resolve,
    handler: (name: string) => ({ "handler.js": `exports.handle = () => ${passage(name)};` }),
    manifest: (name: string) => ({
      "package.json": JSON.stringify({ scripts: { install: `node -e "${passage(name)}"` } }),
    }),
    async [Symbol.asyncDispose]() {
      opened.resolve();
      await server.stop(true);
    },
  };
}
