const HEARTBEAT_MS = 5000;

/**
 * Answers with one JSON value a line, for as long as `produce` runs. Its signal aborts when the caller
 * leaves. Empty lines keep proxies from taking a quiet stream for a dead one.
 */
export function streamJsonLines<T>(
  request: Request,
  produce: (send: (line: T) => void, signal: AbortSignal) => Promise<void>,
): Response {
  const ended = new AbortController();
  const signal = AbortSignal.any([request.signal, ended.signal]);
  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      const write = (text: string): void => {
        if (!signal.aborted) controller.enqueue(Buffer.from(`${text}\n`));
      };
      const heartbeat = setInterval(() => write(""), HEARTBEAT_MS);
      write("");
      void produce((line) => write(JSON.stringify(line)), signal)
        .then(
          () => signal.aborted || controller.close(),
          (error) => controller.error(error),
        )
        .finally(() => clearInterval(heartbeat));
    },
    cancel: () => ended.abort(),
  });
  return new Response(body, { headers: { "content-type": "application/json", "x-accel-buffering": "no" } });
}
