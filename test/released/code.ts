// The functions' code. An answer names its version and its variables, so that a wrong one of either shows.
import type { startGate } from "../controller/gate.ts";

export type Gate = ReturnType<typeof startGate>;

const saying = (version: string) => `{
  console.log("${version} was called");
  return ["${version}", process.env.WORD, process.env.KEY].join(" ").trim();
}`;

/** For the console and `fission_simple_function`. */
export const simple = (version: string) => `module.exports = async () => ${saying(version)};`;

/** For `fission_package`, which adds no adapter. */
export const plain = (version: string) =>
  `module.exports = async () => ({ status: 200, body: "${version}" });`;

/** For the sless API. */
export const handler = (version: string) => `exports.handle = async () => ${saying(version)};`;

/** Tells the gate of each call, and has a result that no second call would repeat. */
export const counted = (gate: Gate, name: string) => ({
  "arrive.js": gate.handler(name)["handler.js"],
  "handler.js": `exports.handle = async (event) => {
    await require("./arrive.js").handle();
    return [event, require("crypto").randomUUID()];
  };`,
});

/** Distinct variables for each version. */
export const variablesOf = (version: string) => [{ WORD: `word-${version}` }, { KEY: `key-${version}` }];

/** What a version that has its variables answers. */
export const answerOf = (version: string) => `${version} word-${version} key-${version}`;
