import { Agent, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";

export interface Call {
  method: string;
  url: string;
  headers?: Record<string, string>;
  body?(): string;
}

const PATIENCE_MS = 60_000;

/** Unlike `fetch`, this never sends a request again after a reused connection failed, which would hide a drop. */
async function outcomeOf({ url, body, ...options }: Call, agent: Agent) {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { ...options, agent, signal: AbortSignal.timeout(PATIENCE_MS) }, resolve)
      .on("error", reject)
      .end(body?.());
  });
  const answer = await text(response);
  return response.statusCode < 300 ? `${response.statusCode}` : `${response.statusCode} ${answer}`;
}

/** Makes each call over and over, on a connection that is kept and on fresh ones, until stopped. */
export function startLoad(calls: Call[], pauseMs = 50) {
  const outcomes: Record<string, number> = {};
  let running = true;
  const repeat = async (call: Call, keepAlive: boolean) => {
    const agent = new Agent({ keepAlive });
    while (running) {
      const outcome = await outcomeOf(call, agent).catch(String);
      outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
      await Bun.sleep(pauseMs);
    }
    agent.destroy();
  };
  const callers = calls.flatMap((call) => [repeat(call, true), repeat(call, false)]);
  return {
    /** How often each status or error came. */
    outcomes,
    async stop() {
      running = false;
      await Promise.all(callers);
    },
  };
}
