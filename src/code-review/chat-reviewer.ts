import { z } from "zod";
import { capped, MB } from "#support/bodies.ts";
import { relay } from "#support/http-client.ts";
import { parseJson } from "#support/json.ts";
import { say } from "#support/messages/index.ts";
import { isProblem, Problem, systemCodeOf } from "#support/problem.ts";
import type { Excerpt } from "./excerpt.ts";
import { promptFor, type Verdict, verdictIn, verdictSchema } from "./prompt.ts";

interface ChatOptions {
  /** The base URL, such as `https://models.example/v1`. */
  url: string;
  model: string;
  key?: string;
  timeoutMs: number;
}

const completion = z.object({ choices: z.array(z.object({ message: z.object({ content: z.string() }) })) });

const structuredOutput = {
  temperature: 0,
  response_format: {
    type: "json_schema",
    json_schema: { name: "review", strict: true, schema: z.toJSONSchema(verdictSchema) },
  },
};

/** A language model behind OpenAI's chat completions API. Its errors are never quoted: some repeat the key. */
export class ChatReviewer {
  readonly #options: ChatOptions;

  constructor(options: ChatOptions) {
    this.#options = options;
  }

  /** Fails with a Problem that says what the reviewer did instead, such as "answered with HTTP 500". */
  async judge(files: Excerpt["files"]): Promise<Verdict> {
    const { model, key, timeoutMs } = this.#options;
    const signal = AbortSignal.timeout(timeoutMs);
    const answer = await this.#complete({ model, messages: promptFor(files) }, signal).catch((error) => {
      if (signal.aborted) throw failure(say("reviewer_timed_out", { seconds: timeoutMs / 1000 }));
      throw isProblem(error)
        ? error
        : failure(say("reviewer_unreachable", { cause: systemCodeOf(error) ?? say("no_cause") }));
    });
    const verdict = verdictIn(key ? answer.replaceAll(key, "[key]") : answer);
    if (!verdict) throw failure(say("reviewer_gave_no_verdict"));
    return verdict;
  }

  async #complete(request: object, signal: AbortSignal): Promise<string> {
    let { status, text } = await this.#post({ ...request, ...structuredOutput }, signal);
    // Some servers reject `response_format`, and some models reject `temperature`.
    if (status === 400 || status === 422) ({ status, text } = await this.#post(request, signal));
    if (status !== 200) throw failure(say("reviewer_answered_status", { status }));
    return completion.safeParse(parseJson(text)).data?.choices[0]?.message.content ?? "";
  }

  async #post(request: object, signal: AbortSignal): Promise<{ status: number; text: string }> {
    const { url, key } = this.#options;
    const body = Buffer.from(JSON.stringify(request));
    const headers = new Headers({ "content-type": "application/json", "content-length": `${body.length}` });
    if (key) headers.set("authorization", `Bearer ${key}`);
    const response = await relay(new URL(`${url}/chat/completions`), {
      method: "POST",
      headers,
      body,
      signal,
    });
    const answer = response.body && capped(response.body, MB, () => failure(say("reviewer_answer_too_long")));
    return { status: response.status, text: await new Response(answer).text() };
  }
}

function failure(reason: string): Problem {
  return new Problem("bad_gateway", reason);
}
