import { isApiPath } from "#api/app.ts";
import { openCluster } from "#app/stores.ts";
import { Problem } from "#support/problem.ts";
import { type AdoptionOptions, type AdoptionReport, adoptAll } from "#tenants/adoption/adopt.ts";
import { type AdminOptions, commandProcess, meansCluster, print } from "./administer.ts";
import { printable } from "./output.ts";
import { table } from "./table.ts";

const ANNOTATION_NAME = /^([a-z0-9][a-z0-9.-]{0,252}\/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;

export async function adopt(options: AdminOptions & AdoptionOptions): Promise<void> {
  const { expiryAnnotation } = options;
  if (expiryAnnotation !== undefined && !ANNOTATION_NAME.test(expiryAnnotation))
    throw new Problem(
      "invalid",
      "--expiry-annotation: it must be an annotation's name, such as example.com/expires-at.",
    );
  if (!meansCluster(options))
    throw new Problem("invalid", "Adoption is for a cluster. Name one with --kubeconfig or KUBECONFIG.");

  const self = commandProcess();
  const isReserved = (path: string): boolean => isApiPath(path) || path.startsWith("/fn/");
  const stores = await openCluster(self, options.kubeconfig);
  const report = await adoptAll(
    { ...stores, isReserved, maxFunctions: self.settings.MAX_FUNCTIONS_PER_USER },
    options,
  );
  print(options, report, textOf(report));
  if (report.namespaces.some(({ outcome }) => outcome === "failed")) process.exitCode = 1;
}

function textOf({ dryRun, namespaces, routes }: AdoptionReport): string {
  if (namespaces.length === 0) return "There is no namespace to adopt.";
  const rows = namespaces.map(({ namespace, outcome, functions, expiries, mounts }) => [
    namespace,
    dryRun && (outcome === "adopted" || outcome === "updated") ? `would be ${outcome}` : outcome,
    functions,
    expiries.length,
    mounts.length,
  ]);
  const notes = namespaces.flatMap(({ namespace, notes, expiries }) =>
    [
      ...notes,
      ...expiries
        .filter(({ at }) => Date.parse(at) <= Date.now())
        .map((expiry) => `${expiry.function} expired at ${expiry.at}, so the reapers will remove it.`),
    ].map((note) => `${namespace}: ${note}`),
  );
  const collisions = routes.flatMap(({ path, trigger, collision, prefixedPath }) =>
    collision ? `${path} of ${trigger}: ${collision}. Its own path is ${prefixedPath}` : [],
  );
  const sections = [
    table(["NAMESPACE", "OUTCOME", "FUNCTIONS", "EXPIRING", "MOUNTS"], rows),
    notes.map(printable).join("\n"),
    [`Unprefixed routes: ${routes.length}. Collisions: ${collisions.length}.`, ...collisions]
      .map(printable)
      .join("\n"),
    dryRun ? "This was a dry run: nothing was written." : "",
  ];
  return sections.filter(Boolean).join("\n\n");
}
