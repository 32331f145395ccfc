import { join } from "node:path";
import { type Drive, driving } from "#fission/languages/driver.suite.ts";
import { nodejs } from "#fission/languages/nodejs.ts";
import { repositoryRoot } from "#test/files.ts";

/** The least of a runtime: it loads the adapter, makes the calls given as JSON, and prints the replies. */
const DRIVER = `
  const express = require(${JSON.stringify(join(repositoryRoot, "node_modules/express"))});
  const [folder, calls] = process.argv.slice(1);
  import(url.pathToFileURL(folder + "/sless_adapter.mjs")).then(({ handler }) => {
    const app = express().use((request, response) =>
      handler({ request, response }, (status, body, headers) => {
        response.set(headers ?? {}).status(status);
        body instanceof stream.Readable ? body.pipe(response) : response.send(body);
      }),
    );
    const server = app.listen(0, "127.0.0.1", async () => {
      const replies = [];
      for (const { path, headers } of JSON.parse(calls)) {
        const reply = await fetch("http://127.0.0.1:" + server.address().port + path, { headers });
        const body = await reply.text().catch(() => "(broken off)");
        replies.push({ status: reply.status, headers: Object.fromEntries(reply.headers), body });
      }
      console.log(JSON.stringify(replies));
      process.exit();
    });
  });
`;

export const drive: Drive = driving(nodejs, () => ["node", "-e", DRIVER]);
