/** A Node app with no dependencies, which answers with what it was asked and with what its build wrote. */
export const app = {
  "index.js": `const { existsSync, readFileSync } = require("node:fs");
const built = existsSync(__dirname + "/built.txt") ? readFileSync(__dirname + "/built.txt", "utf8").trim() : "unbuilt";
module.exports = require("node:http").createServer((req, res) => {
  res.setHeader("x-address", req.headers["x-forwarded-proto"] + "://" + req.headers.host + req.headers["x-forwarded-prefix"]);
  res.end([req.method, req.url, built, process.env.WORD].join(" ").trim());
});`,
};

/** A build command for `app`. It tells which `WORD` it saw by its length, as the value itself is secret. */
export const BUILD_COMMAND = 'printf %s "$WORD" | wc -c > built.txt';

/** A handler for AWS Lambda. */
export const lambda = {
  "handler.js": 'exports.handler = async (event, context) => ({ statusCode: 401, body: "no" });',
};
