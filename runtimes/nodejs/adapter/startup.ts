// Watches over the code while it loads, and while an app gets ready to listen.
import type { HeldServers } from "./held-servers.ts";

export interface Wait {
  /** Gives up after this long with nothing under way, such as a timer or a connection. */
  idleMs: number;
  longestMs: number;
}

const CHECK_MS = 10;

/** Code that exits, or throws from a callback, while it loads would take the runtime and the reason with it. */
export async function withoutExiting<T>(work: () => Promise<T>): Promise<T> {
  const exit = process.exit;
  let isLoading = true;
  process.exit = (code) => {
    if (isLoading) throw new Error(`process.exit(${code ?? ""}) was called while the function was loading`);
    return exit(code);
  };
  let onCrash = (_error: unknown): void => {};
  const crashed = new Promise<never>((_, reject) => {
    onCrash = reject;
  });
  process.on("uncaughtException", onCrash);
  try {
    return await Promise.race([work(), crashed]);
  } finally {
    isLoading = false;
    process.off("uncaughtException", onCrash);
  }
}

/** The timers and connections that are open, without the pipes of the standard streams and the loader's reads. */
export function lastingWork(): number {
  return process
    .getActiveResourcesInfo()
    .filter((kind) => /^(Timeout|(TCPSocket|TLS|Process)Wrap)$/.test(kind)).length;
}

/** `idle` is `lastingWork` from before the load. */
function isBusy(idle: number): boolean {
  return lastingWork() > idle || process.getActiveResourcesInfo().some((kind) => /Req|Connect/.test(kind));
}

/** Resolves once a server listens, or when it is clear that none will. */
export function untilListening(
  servers: HeldServers,
  idle: number,
  { idleMs, longestMs }: Wait,
): Promise<void> {
  return new Promise((resolve) => {
    const started = Date.now();
    let lastBusy = started;
    const finish = (): void => {
      clearInterval(timer);
      resolve();
    };
    const timer = setInterval(() => {
      const now = Date.now();
      // This timer counts too.
      if (isBusy(idle + 1)) lastBusy = now;
      if (servers.held.length > 0 || now - lastBusy > idleMs || now - started > longestMs) finish();
    }, CHECK_MS);
    servers.onListening = finish;
  });
}
