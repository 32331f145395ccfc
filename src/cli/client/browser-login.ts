// Signs in through the user's browser, which the provider sends back to a port on loopback (RFC 8252).

import type { Grant, SignInOffer } from "#auth/sign-in.ts";
import { tell } from "#cli/output.ts";
import { messageOf, Problem, systemCodeOf } from "#support/problem.ts";
import { authorize } from "./openid.ts";

/** Dex and Auth0 match a redirect URI with its port, so administrators need one to register. */
const USUAL_PORT = 8737;
const PATH = "/callback";
const WAIT_MINUTES = 10;
const WRONG_STATE = "An answer with the wrong state was ignored: it belongs to another sign-in.";

type Handler = (request: Request) => Response | Promise<Response>;

/** The browser is told of success only after `accept` has succeeded too. */
export async function signInThroughBrowser<T>(
  offer: SignInOffer,
  accept: (grant: Grant) => Promise<T>,
): Promise<T> {
  let handle: Handler = () => page(404, "Not found.");
  const server = listen((request) => handle(request));
  await using cleanUp = new AsyncDisposableStack();
  cleanUp.defer(() => stop(server));
  const redirectUri = `http://127.0.0.1:${server.port}${PATH}`;
  const { url, state, finish } = await authorize(offer, redirectUri);

  const outcome = Promise.withResolvers<T>();
  let exchange: Promise<T> | undefined;
  handle = (request) => {
    const { pathname, search, searchParams } = new URL(request.url, redirectUri);
    if (pathname !== PATH) return page(404, "Not found.");
    // Any web page can call this port, and must not be able to end the sign-in.
    if (searchParams.get("state") !== state) {
      tell(`${WRONG_STATE} Still waiting.`);
      return page(400, `${WRONG_STATE} Open the address that sless login has printed.`);
    }
    exchange ??= finish(new URL(redirectUri + search)).then(accept);
    outcome.resolve(exchange);
    return exchange.then(
      () => page(200, "You are signed in to sless. You can close this tab."),
      (error) => page(400, messageOf(error)),
    );
  };
  const timer = setTimeout(() => {
    const message = `Nobody signed in within ${WAIT_MINUTES} minutes. Without a browser, use --paste.`;
    outcome.reject(new Problem("unauthorized", message));
  }, WAIT_MINUTES * 60_000);
  cleanUp.defer(() => clearTimeout(timer));

  tell(`Sign in with your browser. If it does not open, go to:\n\n  ${url.href}\n`);
  openInBrowser(url);
  return await outcome.promise;
}

function listen(fetch: Handler): Bun.Server<undefined> {
  const options = { hostname: "127.0.0.1", development: false, reusePort: false, idleTimeout: 0, fetch };
  try {
    return Bun.serve({ ...options, port: USUAL_PORT });
  } catch (error) {
    if (systemCodeOf(error) !== "EADDRINUSE") throw error;
    tell(`Port ${USUAL_PORT} is taken, so another is used. Some providers refuse that.`);
    return Bun.serve({ ...options, port: 0 });
  }
}

/** The last page must reach the browser, but a connection that the browser keeps open must not hold the command. */
async function stop(server: Bun.Server<undefined>): Promise<void> {
  await Promise.race([server.stop(), new Promise((resolve) => setTimeout(resolve, 1000).unref())]);
  await server.stop(true);
}

/** It is plain text, since it may repeat the provider's words. */
function page(status: number, text: string): Response {
  const headers = {
    "content-type": "text/plain; charset=utf-8",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
    connection: "close",
  };
  return new Response(`${text}\n`, { status, headers });
}

function openInBrowser(url: URL): void {
  const opener = Bun.which(process.env.BROWSER || (process.platform === "darwin" ? "open" : "xdg-open"));
  if (opener)
    Bun.spawn([opener, url.href], { stdio: ["ignore", "ignore", "ignore"], detached: true }).unref();
}
