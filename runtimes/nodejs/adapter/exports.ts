// Finds what a module offers to be called.
import { Server } from "node:net";
import { type Entrypoint, listed } from "./entrypoint.ts";
import { hasMethods, isFunction, propertyOf, UserFunction } from "./values.ts";

export type Offer =
  | { kind: "function"; handler: UserFunction }
  | { kind: "fetch"; handler: UserFunction }
  | { kind: "server"; server: Server }
  /** An app of Express, Connect, Koa or Fastify. */
  | { kind: "app"; app: object };

const HANDLER_NAMES = ["handler", "Handler", "main"];
const APP_NAMES = ["app", "server", "fastify"];

/** Compilers that turn ESM into CommonJS put one default export inside another. */
export async function holdersIn(exports: unknown): Promise<unknown[]> {
  const main = propertyOf(exports, "default");
  // A Fastify instance has `then` too, so the promise of one is awaited, but the instance is not.
  const holders = [exports, main instanceof Promise ? await main : main];
  return isApp(holders[1]) ? holders : [...holders, propertyOf(holders[1], "default")];
}

/** `handle` is the name that the sless API gives by default, and an app is not to be missed for it. */
export function namesExport({ exportName }: Entrypoint, prefersHandle: boolean): boolean {
  return exportName !== undefined && !(prefersHandle && exportName === "handle");
}

export function offerIn(
  holders: unknown[],
  entrypoint: Entrypoint,
  prefersHandle: boolean,
): Offer | undefined {
  const { exportName } = entrypoint;
  const named = (name: string): Offer[] => holders.flatMap((holder) => memberOf(holder, name));
  if (namesExport(entrypoint, prefersHandle)) return named(exportName ?? "")[0];

  const whole = holders.flatMap((holder) => offerOf(holder));
  const apps = [...whole, ...APP_NAMES.flatMap(named)].filter(({ kind }) => kind !== "function");
  // The methods of an app or of a router, such as `handle`, are not exports.
  const exported = (name: string): Offer[] =>
    holders.flatMap((holder) => (isApp(holder) ? [] : memberOf(holder, name)));
  const handles = prefersHandle ? exported("handle") : [];
  if (exportName) return [...handles, ...apps][0];
  const functions = [
    ...holders.filter(isFunction).flatMap((holder) => offerOf(holder)),
    ...HANDLER_NAMES.flatMap(exported),
  ];
  return [...handles, ...functions, ...apps][0];
}

/** The module's one function, whatever its name, as Google's and SAM's templates export it. */
export function loneFunctionIn(holders: unknown[]): UserFunction | undefined {
  const found = holders.flatMap((holder) =>
    entriesOf(holder).flatMap(([, value]) => (isFunction(value) ? [new UserFunction(value, holder)] : [])),
  );
  return new Set(found.map(({ code }) => code)).size === 1 ? found[0] : undefined;
}

function memberOf(holder: unknown, name: string): Offer[] {
  const isBuiltIn = name in Function.prototype && !Object.hasOwn(Object(holder), name);
  if (isBuiltIn) return [];
  return offerOf(propertyOf(holder, name), holder);
}

function offerOf(value: unknown, holder?: unknown): Offer[] {
  if (value instanceof Server)
    return value.listenerCount("request") > 0 ? [{ kind: "server", server: value }] : [];
  if (isFramework(value)) return [{ kind: "app", app: value }];
  if (isFunction(value)) return [{ kind: "function", handler: new UserFunction(value, holder) }];
  const fetch = propertyOf(value, "fetch");
  return isFunction(fetch) ? [{ kind: "fetch", handler: new UserFunction(fetch, value) }] : [];
}

function isFramework(value: unknown): value is object {
  if (isFunction(value)) return hasMethods(value, "handle", "use", "listen");
  if (isFetchRouter(value)) return false;
  return hasMethods(value, "callback", "use", "listen") || hasMethods(value, "ready", "inject", "listen");
}

/** Some routers answer every name with a function, so they are known by their list of routes. */
function isFetchRouter(value: unknown): boolean {
  return hasMethods(value, "fetch") && Array.isArray(propertyOf(value, "routes"));
}

function isApp(value: unknown): boolean {
  return isFramework(value) || isFetchRouter(value);
}

function entriesOf(holder: unknown): [string, unknown][] {
  if (typeof holder !== "object" && !isFunction(holder)) return [];
  return Object.entries(holder ?? {}).filter(
    ([name]) => !["default", "module.exports", "__esModule"].includes(name),
  );
}

export function describeExports(holders: unknown[]): string {
  const names = holders
    .flatMap(entriesOf)
    .map(([name, value]) => (isFunction(value) ? name : `${name} (not a function)`))
    .sort();
  return listed([...(holders.some(isFunction) ? ["a default function"] : []), ...new Set(names)]);
}
