import { expect, test } from "bun:test";
import { describeWith, type Tool } from "#test/tools.ts";
import { crash } from "./crashes.suite.ts";
import { languages, needing } from "./site.ts";
import type { Stack } from "./stack.ts";

interface Sample {
  tools: Tool[];
  file: string;
  entrypoint?: string;
  /** Answers "plain" and the query's name. */
  plain: string;
  /** Answers 201 with GREETING and the request's body, or throws if there is none. The body "exit" ends its process. */
  simple: string;
}

const samples: Record<string, Sample> = {
  go: {
    tools: ["go", "cc"],
    file: "main.go",
    entrypoint: "Hello",
    plain: `package main
      import ("fmt"; "net/http")
      func Hello(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "plain ", r.FormValue("name")) }`,
    simple: `func Handler(w http.ResponseWriter, r *http.Request) {
      body, _ := io.ReadAll(r.Body)
      if len(body) == 0 { panic("private words") }
      if string(body) == "exit" { os.Exit(3) }
      w.WriteHeader(201)
      fmt.Fprintf(w, "%s %s", os.Getenv("GREETING"), body)
    }`,
  },
  php: {
    tools: ["php", "composer"],
    file: "main.php",
    entrypoint: "main.php::hello",
    plain: `<?php function hello($context) {
      $context["response"]->getBody()->write("plain " . $context["request"]->getQueryParams()["name"]);
    }`,
    simple: `<?php function handler($context) {
      $body = (string) $context["request"]->getBody() ?: throw new Exception("private words");
      if ($body === "exit") exit(3);
      return ["status" => 201, "body" => getenv("GREETING") . " " . $body];
    }`,
  },
  ruby: {
    tools: ["ruby", "bundle"],
    file: "main.rb",
    entrypoint: "hello",
    plain: `def hello(context) = "plain " + context.request.params["name"]`,
    simple: `def handler(context)
      body = context.request.body&.read.to_s
      raise "private words" if body.empty?
      exit!(3) if body == "exit"
      [201, {}, [ENV["GREETING"] + " " + body]]
    end`,
  },
  perl: {
    tools: ["dancer2", "twiggy"],
    file: "main.pl",
    plain: `return sub { "plain " . shift->param("name") };`,
    simple: `package App::Fission::Perl;
      use POSIX ();
      return sub {
        my $body = shift->body or die "private words";
        POSIX::_exit(3) if $body eq "exit";
        status 201;
        "$ENV{GREETING} $body";
      };`,
  },
};

export function otherLanguages(stack: Stack) {
  for (const [language, { tools, file, entrypoint, plain, simple }] of Object.entries(samples)) {
    if (!languages.includes(language)) continue;
    describeWith(needing(...tools), language, () => {
      stack.plain(`${language}-plain`, { language, code: { [file]: plain }, entrypoint });
      stack.simple(language, { [file]: simple }, { runtime: language, env_vars: { GREETING: "hello" } });

      test("a plain function is served", async () => {
        expect(await stack.reply(`/${language}-plain?name=you`)).toEqual([200, "plain you"]);
      });

      test("a simple function survives throwing, and has its variables and the body", async () => {
        expect(await stack.reply(`/${language}`)).toEqual([500, expect.not.stringMatching("private")]);
        expect(await stack.reply(`/${language}`, { method: "POST", body: "you" })).toEqual([
          201,
          "hello you",
        ]);
      });

      test("a simple function answers again after its process has ended", async () => {
        const post = (body: string) => stack.reply(`/${language}`, { method: "POST", body });
        await crash(stack, language, () => post("exit"));
        expect(await post("you")).toEqual([201, "hello you"]);
      });

      test("a simple function gets a body above 64 KiB", async () => {
        const body = "x".repeat(65_537);
        const post = () => stack.reply(`/${language}`, { method: "POST", body });
        // On Fission, PHP refuses it with a 413 as the first call of a pod.
        const first = await post();
        expect(language === "php" && first[0] === 413 ? await post() : first).toEqual([201, `hello ${body}`]);
      });
    });
  }
}
