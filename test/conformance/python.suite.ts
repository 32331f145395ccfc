import { expect, test } from "bun:test";
import { describeWith } from "#test/tools.ts";
import { needing } from "./site.ts";
import type { Stack } from "./stack.ts";

const REQUIREMENTS = { "requirements.txt": "inflection==0.5.1\n" };

const PLAIN = `import inflection
from flask import request

def answer():
    form = request.args.get("as")
    if form == "throw":
        raise ValueError("private words")
    return {
        None: inflection.pluralize("octopus"),
        "dictionary": {"status": 201},
        "tuple": ("made", 201, {"x-made": "yes"}),
        "bytes": request.get_data(),
        "path": request.path,
    }[form]
`;

const SIMPLE = `import os
import threading
import inflection

AT_LOAD = os.environ["GREETING"] + " " + inflection.pluralize("octopus")
TEN_CALLS = threading.Barrier(10, timeout=30)

def handler(context):
    form = context.request.args.get("as")
    if form == "one-of-ten":
        TEN_CALLS.wait()
        return "together"
    if form == "throw":
        raise ValueError("private words")
    return {None: AT_LOAD, "envelope": {"status": 201, "body": "made"}, "nothing": None}[form]
`;

export function python(stack: Stack) {
  describeWith(needing("python3"), "Python", () => {
    const plain = stack.plain("python-built", {
      language: "python",
      code: { ...REQUIREMENTS, "app.py": PLAIN },
      entrypoint: "app.answer",
    });
    stack.route("python-prefix", { prefix: "/python-prefix", function: plain, methods: ["GET", "PATCH"] });
    stack.plain("python-context", {
      language: "python",
      code: { "main.py": 'def main(context):\n    return "unreachable"\n' },
    });
    stack.simple(
      "python",
      { ...REQUIREMENTS, "main.py": SIMPLE },
      { runtime: "python", env_vars: { GREETING: "héllo" } },
    );

    test.each([
      ["", 200, "héllo octopi"],
      ["?as=envelope", 201, "made"],
      ["?as=nothing", 200, ""],
      ["?as=throw", 500, "Internal Server Error"],
    ])("a simple function answers /%s", async (query, status, text) => {
      expect(await stack.reply(`/python${query}`)).toEqual([status, text]);
    });

    test("a simple function takes ten calls at once", async () => {
      const replies = await Promise.all(
        Array.from({ length: 10 }, () => stack.reply("/python?as=one-of-ten")),
      );
      expect(replies).toEqual(Array(10).fill([200, "together"]));
    });

    test("a plain Package is built, and answers as Flask does", async () => {
      expect(await stack.reply("/python-built")).toEqual([200, "octopi"]);
      expect(await stack.json("/python-built?as=dictionary")).toEqual({ status: 201 });
      const { status, headers } = await stack.call("/python-built?as=tuple");
      expect([status, headers.get("x-made")]).toEqual([201, "yes"]);
    });

    test("every byte survives both ways", async () => {
      const body = Uint8Array.from({ length: 256 }, (_, index) => index);
      const response = await stack.call("/python-built?as=bytes", { method: "POST", body });
      expect(await response.bytes()).toEqual(body);
    });

    test("a plain function that throws, or takes a context, is a 500", async () => {
      expect(await stack.reply("/python-built?as=throw")).toEqual([
        500,
        expect.not.stringMatching("private"),
      ]);
      expect((await stack.reply("/python-context"))[0]).toBe(500);
    });

    test("any path reaches the handler but /healthz, and PATCH is a 405", async () => {
      expect(await stack.reply("/python-prefix/a/b?as=path")).toEqual([200, "/a/b"]);
      expect(await stack.reply("/python-prefix/healthz?as=path")).toEqual([200, ""]);
      expect((await stack.reply("/python-prefix", { method: "PATCH" }))[0]).toBe(405);
    });
  });
}
