import { expect, test } from "bun:test";
import { sharedServer } from "#test/server.ts";

const server = sharedServer();

test("text is answered as Express itself would answer it", async () => {
  const tenant = await server.tenant();
  const code = `module.exports = ({ request: { query }, response }) =>
    query.express ? void response.send(query.text) : { status: 200, body: query.text };`;
  await tenant.deploy("f", { "index.js": code });
  const answerTo = async (query: object, headers = {}) => {
    const response = await tenant.call(`/f?${new URLSearchParams(query)}`, { headers });
    const { date, "x-request-id": id, ...rest } = response.headers.toJSON();
    return { status: response.status, text: await response.text(), headers: rest };
  };
  for (const text of ["", "Hello", "żółć 🐙", "x".repeat(5000)]) {
    const answer = await answerTo({ text });
    expect(answer).toEqual(await answerTo({ text, express: 1 }));
    expect((await answerTo({ text }, { "if-none-match": answer.headers.etag })).status).toBe(304);
  }
});
