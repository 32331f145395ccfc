// Runs the user's entry file, and finds what is to be called.
import Module from "node:module";
import type { AdapterSettings } from "#languages/adapter.ts";
import { guessStyle, type Surroundings } from "./detect.ts";
import { type Entrypoint, EntrypointError, locateEntrypoint, runnableFile } from "./entrypoint.ts";
import { mayExportHandler } from "./export-text.ts";
import { describeExports, holdersIn, loneFunctionIn, namesExport, type Offer, offerIn } from "./exports.ts";
import type { HeldServers } from "./held-servers.ts";
import { isFastifyPlugin, registeredFunction, startFastifyPlugin } from "./launchers.ts";
import { loadModule } from "./modules.ts";
import { shown, textOf } from "./own-files.ts";
import { signatureOf } from "./signature.ts";
import { lastingWork, untilListening, type Wait, withoutExiting } from "./startup.ts";
import { surroundingsOf } from "./surroundings.ts";
import type { UserFunction } from "./values.ts";

export interface Found {
  offer: Offer;
  /** As the user knows it. */
  file: string;
  around: Surroundings;
}

interface Code {
  entrypoint: Entrypoint;
  /** The file that runs, which for TypeScript is the compiled one. */
  file: string;
  around: Surroundings;
  settings: AdapterSettings;
  servers: HeldServers;
  mayBeServer: boolean;
}

const MAIN_GUARD = /\brequire\.main\b|\bmodule\.parent\b|\bprocess\.argv\[1\]/;
const LISTENS = /\b(listen|serve)\)?\s*\(/;
const STARTS_APP = /\.listen\(|\b(serve|[eE]xpress|[fF]astify)\(|\bnew (Koa|Hono)\b/;

const FOR_ONLY_SERVER: Wait = { idleMs: 500, longestMs: 20_000 };
/** An app that is exported may never listen, and every cold start would pay for a long wait. */
const FOR_EXPORTED_APP: Wait = { idleMs: 20, longestMs: 3000 };

export function loadCode(settings: AdapterSettings, servers: HeldServers): Promise<Found> {
  const entrypoint = locateEntrypoint(settings.entrypoint);
  const file = runnableFile(entrypoint.file);
  const source = textOf(file);
  if (source.includes("sourceMappingURL=")) enableSourceMaps();
  const { style, convention } = settings;
  const mayBeServer = style === undefined || style === "http";
  const code = { entrypoint, file, around: surroundingsOf(file, source), settings, servers, mayBeServer };
  // A plain handler's `if (require.main === module)` is there to try it by hand, and must not run.
  const isProgram = mayBeServer && MAIN_GUARD.test(source) && (style === "http" || !mayExportHandler(source));

  return withoutExiting(async () => {
    const idle = lastingWork();
    const holders = await holdersIn(await loadModule(file, isProgram));
    const exported = await exportedOffer(code, holders);
    // A server that is not wanted is still found, so that the error can name it.
    const wait = (mayBeServer || (!exported && servers.held.length > 0)) && waitFor(exported, code);
    if (wait) await untilListening(servers, idle, wait);
    const server = wait && servers.mainServer();
    const offer: Offer | undefined = server ? { kind: "server", server } : exported;
    if (!offer) throw nothingToCall(entrypoint, holders, convention);
    return { offer, file: shown(entrypoint.file), around: code.around };
  });
}

async function exportedOffer(code: Code, holders: unknown[]): Promise<Offer | undefined> {
  const { entrypoint, file, around, settings, servers } = code;
  const registered = registeredFunction(file, around.source, entrypoint.exportName);
  if (registered) return { kind: "function", handler: registered };

  const offer = offerIn(holders, entrypoint, settings.convention === "event");
  if (code.mayBeServer && offer?.kind === "function" && isFastifyPlugin(offer.handler)) {
    await startFastifyPlugin(file);
    return undefined;
  }
  if (offer || entrypoint.exportName || servers.held.length > 0 || LISTENS.test(around.source)) return offer;
  return loneHandler(holders, around, settings.style !== undefined);
}

/** How long a server that listens is waited for, if one would take the place of what was exported. */
function waitFor(
  offer: Offer | undefined,
  { entrypoint, around, settings, servers }: Code,
): Wait | undefined {
  const isHeld = servers.held.length > 0;
  const isNamed = namesExport(entrypoint, settings.convention === "event");
  if (!offer) return isNamed ? undefined : FOR_ONLY_SERVER;
  if (offer.kind !== "function")
    return !isNamed && (isHeld || LISTENS.test(around.source)) ? FOR_EXPORTED_APP : undefined;
  const isServerMeant = (isHeld && settings.style === "http" && !isNamed) || startsApp(offer.handler, around);
  return isServerMeant ? FOR_EXPORTED_APP : undefined;
}

/** Whether it is a function such as `main` or `createApp`, which a file both exports and calls. */
function startsApp(handler: UserFunction, { source }: Surroundings): boolean {
  if (!STARTS_APP.test(source)) return false;
  const { body, parameters } = signatureOf(handler);
  return STARTS_APP.test(body) && !parameters.some(({ members }) => members.includes("request"));
}

/** A function of any name is taken only if it is clearly a handler, since it could as well be a helper. */
function loneHandler(holders: unknown[], around: Surroundings, isStyleSet: boolean): Offer | undefined {
  const handler = loneFunctionIn(holders);
  const isHandler = handler && (isStyleSet || !guessStyle(handler, around).isDefault);
  return isHandler ? { kind: "function", handler } : undefined;
}

function nothingToCall({ file, exportName }: Entrypoint, holders: unknown[], convention?: string): Error {
  const found = `It exports: ${describeExports(holders)}.`;
  if (exportName)
    return new EntrypointError(`${shown(file)} exports no function named "${exportName}". ${found}`);
  const name = convention ? "handle" : "handler";
  return new EntrypointError(
    `${shown(file)} exports no handler or app, and no server began to listen as it loaded. ${found} ` +
      `Export a function or an app, by default or as "${name}"; call listen(); or name the export in the entrypoint.`,
  );
}

/** The maps of installed packages would take much memory. Node can leave them out since 22.14. */
function enableSourceMaps(): void {
  if (Module.setSourceMapsSupport) Module.setSourceMapsSupport(true, { nodeModules: false });
  else process.setSourceMapsEnabled(true);
}
