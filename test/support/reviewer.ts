/** What the stand-in does, if the code that it is sent holds one of these words. */
const answers: Record<string, (request: Request) => Response | Promise<Response>> = {
  MINER: () => saying('{"reason": "It mines \\"coins\\".", "verdict": "unsafe"}'),
  RAMBLE: () => saying("As a language model, I like this code."),
  // As OpenAI does, it repeats the key in its complaint.
  OUTAGE: (request) =>
    Response.json({ error: `Bad ${request.headers.get("authorization")}` }, { status: 401 }),
  SILENCE: (request) =>
    new Promise((resolve) => request.signal.addEventListener("abort", () => resolve(new Response()))),
};

export function saying(content: string) {
  return Response.json({ choices: [{ message: { role: "assistant", content } }] });
}

/** Stands for a language model behind OpenAI's API, on loopback. */
export class FakeReviewer {
  readonly key = `key-${crypto.randomUUID()}`;
  readonly requests: { authorization: string | null; body; code: string }[] = [];
  /** Asked first. If it gives no answer, the words in the code decide. */
  intercept?: (body) => Response | undefined | Promise<Response | undefined>;

  readonly #server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    routes: { "/v1/chat/completions": { POST: (request) => this.#answer(request) } },
  });
  readonly url = `http://127.0.0.1:${this.#server.port}/v1`;

  get settings() {
    return { SLESS_REVIEW_URL: this.url, SLESS_REVIEW_MODEL: "judge", SLESS_REVIEW_KEY: this.key };
  }

  timesAskedAbout(text: string) {
    return this.requests.filter(({ code }) => code.includes(text)).length;
  }

  [Symbol.dispose]() {
    void this.#server.stop(true);
  }

  async #answer(request: Request) {
    const body = await request.json();
    const code = body.messages.at(-1).content;
    this.requests.push({ authorization: request.headers.get("authorization"), body, code });
    const [, answer] = Object.entries(answers).find(([word]) => code.includes(word)) ?? [];
    return (
      (await this.intercept?.(body)) ?? answer?.(request) ?? saying('{"reason": "Fine.", "verdict": "safe"}')
    );
  }
}
