// What a version's adapter found as the code loaded. It is kept with the version's Package.

import { basePathOf, type FunctionRoute, takesSubpaths } from "#backends/fission/function-route.ts";
import { type Package, Packages } from "#backends/fission/objects/kinds.ts";
import { intentOf, type OuterSettings } from "#backends/fission/version.ts";
import { type LoadReport, loadReportSchema } from "#languages/adapter.ts";
import { type HandlerStyle, isApp } from "#languages/handler-styles.ts";
import { annotations, OPERATOR } from "#store/labels.ts";
import type { ObjectStore } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import { parseJson } from "#support/json.ts";

const ROUTING_STYLES: HandlerStyle[] = ["http", "fetch", "wsgi", "asgi"];

export function loadReportOf(pkg: Package): LoadReport {
  const recorded = pkg.metadata.annotations?.[annotations.loadReport];
  if (recorded !== undefined) return loadReportSchema.safeParse(parseJson(recorded)).data ?? {};
  // Release 0.1.20 recorded nothing, and had one style for each API.
  const settings = intentOf(pkg)?.settings;
  return settings ? { style: settings.managedBy === OPERATOR ? "event" : "fission" } : {};
}

export function loadReportAnnotation(report: LoadReport): Record<string, string> {
  return { [annotations.loadReport]: JSON.stringify(report) };
}

export function recordLoadReport(store: ObjectStore, pkg: Package, report: LoadReport): Promise<Package> {
  return modify(store, Packages, pkg.metadata, ({ metadata }) => {
    metadata.annotations = { ...metadata.annotations, ...loadReportAnnotation(report) };
  });
}

/** The settings with the route that suits this version's style. */
export function withRouteFor(pkg: Package, { appRoute, ...settings }: OuterSettings): OuterSettings {
  return appRoute && isApp(loadReportOf(pkg).style) ? { ...settings, route: appRoute } : settings;
}

/** What the owner should know of a version that answers at this route. */
export function warningsOf(pkg: Package, route: Pick<FunctionRoute, "url"> | undefined): string[] {
  const { style, warnings = [] } = loadReportOf(pkg);
  if (!route || !style || !ROUTING_STYLES.includes(style) || takesSubpaths(route.url)) return warnings;
  const wider = route.url.includes("{")
    ? "a route that ends in /*"
    : `${basePathOf(route.url).replace(/\/$/, "")}/*`;
  return [
    ...warnings,
    `The route ${route.url} gives the app only its path "/". For all its paths, use ${wider}.`,
  ];
}
