import type { WebSocket } from "ws-node";
import { say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

/** Why a WebSocket was closed. The codes are those of RFC 6455, section 7.4, and its registry. */
export interface Closure {
  code: number;
  reason: string;
}

export const NO_STATUS = 1005;
export const ABNORMAL_CLOSURE = 1006;

/** Tells a client that it may connect again at once. */
export const REPLACED: Closure = { code: 1012, reason: say("instance_being_replaced") };

/** An open WebSocket to a function. It starts paused, so that no message is lost before someone listens. */
export class FunctionSocket {
  readonly #closed = Promise.withResolvers<Closure & { failure?: Problem }>();

  constructor(readonly connection: WebSocket) {
    connection.pause();
    connection.on("error", (error) => this.#fail(say("websocket_failed", { cause: error.message })));
    connection.on("close", (code, reason) => {
      if (code === ABNORMAL_CLOSURE) this.#fail(say("websocket_dropped"));
      else this.#closed.resolve({ code, reason: reason.toString() });
    });
  }

  /** Resolves as soon as either side begins to close it. */
  get closed(): Promise<Closure & { failure?: Problem }> {
    return this.#closed.promise;
  }

  close(closure: Closure): void {
    const { code, reason } = closure;
    this.#closed.resolve(closure);
    // The function's own close frame must be read.
    this.connection.resume();
    if (code === ABNORMAL_CLOSURE) this.connection.terminate();
    else if (code === NO_STATUS) this.connection.close();
    else this.connection.close(code, reason);
  }

  #fail(cause: string): void {
    this.#closed.resolve({
      code: 1011,
      reason: say("function_failed"),
      failure: new Problem("bad_gateway", cause),
    });
  }
}
