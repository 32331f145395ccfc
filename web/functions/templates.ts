export interface Template {
  language: string;
  title: string;
  /** Two or three letters that stand for the language. */
  mark: string;
  path: string;
  code: string;
}

export const templates: [Template, ...Template[]] = [
  {
    language: "nodejs",
    title: "Node.js",
    mark: "JS",
    path: "index.js",
    code: `export default async function handler({ request }) {
  const name = request.query.name ?? "world";
  console.log("Greeting", name);

  return {
    status: 200,
    body: { message: \`Hello, \${name}!\` },
  };
}
`,
  },
  {
    language: "python",
    title: "Python",
    mark: "Py",
    path: "main.py",
    code: `def handler(context):
    name = context.request.args.get("name", "world")
    print("Greeting", name)

    return {
        "status": 200,
        "body": {"message": f"Hello, {name}!"},
    }
`,
  },
  {
    language: "go",
    title: "Go",
    mark: "Go",
    path: "main.go",
    code: `package main

import (
	"encoding/json"
	"fmt"
	"net/http"
)

func Handler(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Query().Get("name")
	if name == "" {
		name = "world"
	}
	fmt.Println("Greeting", name)

	w.Header().Set("Content-Type", "application/json")
	json.NewEncoder(w).Encode(map[string]string{"message": "Hello, " + name + "!"})
}
`,
  },
  {
    language: "php",
    title: "PHP",
    mark: "php",
    path: "main.php",
    code: `<?php

function handler(array $context)
{
    $name = $context["request"]->getQueryParams()["name"] ?? "world";
    $context["logger"]->info("Greeting $name");

    return [
        "status" => 200,
        "body" => ["message" => "Hello, $name!"],
    ];
}
`,
  },
  {
    language: "ruby",
    title: "Ruby",
    mark: "Rb",
    path: "main.rb",
    code: `def handler(context)
  name = context.request.params.fetch("name", "world")
  context.logger.info("Greeting #{name}")

  {
    status: 200,
    body: { message: "Hello, #{name}!" }
  }
end
`,
  },
  {
    language: "perl",
    title: "Perl",
    mark: "Pl",
    path: "main.pl",
    code: `package App::Fission::Perl;

use strict;
use warnings;
use Encode qw(encode_utf8);
use JSON::PP ();

return sub {
    my ($request) = @_;
    my $name = $request->param('name') // 'world';
    print encode_utf8("Greeting $name\\n");

    content_type 'application/json';
    return JSON::PP->new->ascii->encode({ message => "Hello, $name!" });
};
`,
  },
];

export function templateOf(language: string | null | undefined): Template | undefined {
  return templates.find((template) => template.language === language);
}
