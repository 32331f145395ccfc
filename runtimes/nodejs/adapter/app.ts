// Loads the code, and makes an app of it in the style that fits.
import type { AdapterSettings, LoadReport } from "#languages/adapter.ts";
import type { App, Host } from "#runtimes/nodejs/host.ts";
import { eventStyle } from "#runtimes/nodejs/styles/event.ts";
import { fetchStyle } from "#runtimes/nodejs/styles/fetch.ts";
import { fissionStyle } from "#runtimes/nodejs/styles/fission.ts";
import { httpStyle } from "#runtimes/nodejs/styles/http.ts";
import { lambdaStyle } from "#runtimes/nodejs/styles/lambda.ts";
import { yandexStyle } from "#runtimes/nodejs/styles/yandex.ts";
import { BodyReader } from "./body.ts";
import { buildWarnings } from "./build-report.ts";
import { type Choice, chooseStyle } from "./choose-style.ts";
import { EntrypointError } from "./entrypoint.ts";
import type { Offer } from "./exports.ts";
import { carryCors, restoreCallersView, restoreContentType } from "./forwarding.ts";
import { watchFrameworks } from "./frameworks.ts";
import { type HeldServer, HeldServers } from "./held-servers.ts";
import { loadCode } from "./load.ts";
import { startScriptWarning } from "./start-script.ts";
import { enterWorkingFolder } from "./working-folder.ts";

/** The value of `PORT` unless the function sets it. Nothing binds it. */
const APP_PORT = "3000";

const NO_TAKEOVER =
  "The Environment's image does not run Fission's Node server as sless knows it: one Express server, which " +
  "process._getActiveHandles() shows.";

const WITHOUT_TAKEOVER = `${NO_TAKEOVER} So request.rawBody is missing, and the image's own limits on bodies hold.`;

export async function loadApp(settings: AdapterSettings, host?: Host): Promise<LoadReport & { app: App }> {
  const { PORT: ownPort } = Object.assign(process.env, settings.env);
  process.env.PORT ??= APP_PORT;
  enterWorkingFolder();
  const servers = new HeldServers();
  const found = await loadCode(settings, servers);
  const choice = chooseStyle(found, settings);
  const { style } = choice;
  if (!host && style !== "fission") throw needsTakeover(style);

  const isPlain = style === "fission" || style === "event";
  if (isPlain) servers.release();
  else servers.keep();
  if (isPlain && ownPort === undefined) delete process.env.PORT;

  watchFrameworks(found.offer);
  const app = await inStyle(found.offer, choice, settings, host);
  const warnings = [
    choice.warning,
    host ? undefined : WITHOUT_TAKEOVER,
    unreachedServers(servers, found.offer, choice),
    isPlain ? undefined : startScriptWarning(settings.env),
    ...buildWarnings(),
  ].filter((warning) => warning !== undefined);
  return {
    app: after(isPlain ? restoreContentType : restoreCallersView, app),
    style,
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}

function needsTakeover(style: string): Error {
  return new EntrypointError(
    `${NO_TAKEOVER} The style "${style}" needs that. Use the image ghcr.io/fission/node-env.`,
  );
}

function inStyle(
  offer: Offer,
  { style, isDefault }: Choice,
  settings: AdapterSettings,
  host?: Host,
): App | Promise<App> {
  const bodies = new BodyReader(host?.parsers, settings.function?.memoryMb);
  const proxies = host?.proxies ?? 0;
  if (offer.kind === "server" || offer.kind === "app" || style === "http") return httpStyle(offer, bodies);
  if (style === "fetch") return fetchStyle(offer.handler);
  if (style === "lambda") return lambdaStyle(offer.handler, settings, proxies);
  if (style === "yandex") return yandexStyle(offer.handler, settings, proxies);
  return style === "event" ? eventStyle(offer.handler) : fissionStyle(offer.handler, bodies, isDefault);
}

function after(restore: typeof restoreCallersView, { listener, upgrade, ...rest }: App): App {
  return {
    ...rest,
    listener(request, response) {
      restore(request, response);
      listener(request, response);
    },
    upgrade:
      upgrade &&
      ((request, socket, head) => {
        carryCors(request);
        restore(request);
        upgrade(request, socket, head);
      }),
  };
}

function unreachedServers({ held }: HeldServers, offer: Offer, { style }: Choice): string | undefined {
  const placeOf = ({ options }: HeldServer): unknown => options.port ?? options.path;
  const served = held.find(({ server }) => offer.kind === "server" && server === offer.server);
  const others = new Set(held.map(placeOf).filter((place) => !served || place !== placeOf(served)));
  if (others.size === 0) return undefined;
  const start = `No call reaches the code's server on ${[...others].join(", ")}`;
  return served
    ? `${start}: they all go to the one on ${placeOf(served)}.`
    : `${start}: they go to what it exports, in the style "${style}". For the server, set handler_style to "http".`;
}
