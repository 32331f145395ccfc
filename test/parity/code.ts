// The code that every door deploys. It is the same for all, since the pods driver builds an image for each text.

/** `app.run` answers with all that it was given. Its signature gives `auto` no clue to its style. */
export function reporter(edition: string) {
  return {
    "index.js": 'module.exports = () => "This is not the entrypoint.";',
    "app.js": `const { readFileSync } = require("node:fs");
function report(input) {
  if ((input.request?.body ?? input).hangs) return new Promise(() => {});
  return {
    edition: "${edition}",
    style: input.requestContext ? "lambda" : input.request ? "fission" : "event",
    plain: process.env.PLAIN,
    secret: process.env.SECRET,
    built: readFileSync(__dirname + "/built.txt", "utf8").trim(),
  };
}
exports.run = async (input) => report(input);`,
  };
}

export const broken = { ...reporter("broken"), "app.js": "\nexports.run = (;" };

/** Each answers with the variable WORD. Node is the language of `reporter`. */
export const otherLanguages: Record<string, Record<string, string>> = {
  python: { "main.py": 'import os\n\ndef main(*_):\n    return os.environ["WORD"]\n' },
  go: {
    "main.go": `package main

import (
	"fmt"
	"net/http"
	"os"
)

func Handler(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, os.Getenv("WORD")) }
`,
  },
  php: { "main.php": '<?php function handler() { return getenv("WORD"); }' },
  ruby: { "main.rb": 'def handler\n  ENV["WORD"]\nend\n' },
  perl: { "main.pl": "return sub { $ENV{WORD} };" },
};
