import { isDeepStrictEqual } from "node:util";
import type { TenantNames } from "#auth/tenant.ts";
import { type FissionFunction, Functions, HttpTriggers } from "#backends/fission/objects/kinds.ts";
import { Namespaces } from "#store/core-kinds.ts";
import { annotations, isPlatformMade, labels, PLATFORM } from "#store/labels.ts";
import type { ApiObject, ObjectStore } from "#store/store.ts";
import { mapInBatches } from "#support/async.ts";
import { messageOf } from "#support/problem.ts";
import { isLeaving, provisionedWith } from "#tenants/provisioning/tenant-record.ts";
import type { Tenants } from "#tenants/tenants.ts";
import { adoptionIn } from "./record.ts";
import { type BareRoute, bareRoutesOf } from "./routes.ts";
import { type Survey, survey } from "./survey.ts";

export interface AdoptionParts {
  store: ObjectStore;
  names: TenantNames;
  tenants: Tenants;
  /** In the default quota. */
  maxFunctions: number;
  /** Whether the platform answers at this path itself. */
  isReserved(path: string): boolean;
}

export interface AdoptionOptions {
  dryRun?: boolean;
  expiryAnnotation?: string;
}

export interface NamespaceReport extends Omit<Survey, "adoption"> {
  namespace: string;
  /** In a dry run, what it would be. */
  outcome: "adopted" | "updated" | "unchanged" | "skipped" | "failed";
  functions: number;
}

export interface AdoptionReport {
  dryRun: boolean;
  namespaces: NamespaceReport[];
  routes: BareRoute[];
}

interface Candidate {
  id: string;
  namespace: ApiObject;
  functions: FissionFunction[];
}

/** Those that Fission does not watch yet then share a restart. */
const AT_ONCE = 50;

/** Makes tenants of the namespaces that an earlier tool made. One that fails stops no other. */
export async function adoptAll(parts: AdoptionParts, options: AdoptionOptions): Promise<AdoptionReport> {
  const all = await candidatesIn(parts);
  const byId = Map.groupBy(all, ({ id }) => id);
  const waiting = all.filter(({ namespace }) => !isNative(namespace, parts.names));
  const reports = await mapInBatches(waiting, AT_ONCE, async (candidate) => {
    const obstacle = obstacleTo(candidate, byId.get(candidate.id) ?? [], parts.names);
    if (obstacle) return reportOf(candidate, "skipped", { notes: [obstacle] });
    return adoptOne(parts, candidate, options).catch((error) =>
      reportOf(candidate, "failed", { notes: [messageOf(error)] }),
    );
  });

  const taken = reports.filter(({ outcome }) => outcome !== "skipped" && outcome !== "failed");
  const namespaces = new Set(taken.map(({ namespace }) => namespace));
  const triggers = (await parts.store.list(HttpTriggers)).items.filter(({ metadata }) =>
    namespaces.has(metadata.namespace),
  );
  return {
    dryRun: options.dryRun ?? false,
    namespaces: reports,
    routes: bareRoutesOf(triggers, parts.isReserved),
  };
}

async function candidatesIn({ store, names }: AdoptionParts): Promise<Candidate[]> {
  const [namespaces, functions] = await Promise.all([store.list(Namespaces), store.list(Functions)]);
  const byNamespace = Map.groupBy(functions.items, ({ metadata }) => metadata.namespace);
  return namespaces.items.flatMap((namespace) => {
    const id = names.idIn(namespace.metadata.name);
    return id ? { id, namespace, functions: byNamespace.get(namespace.metadata.name) ?? [] } : [];
  });
}

function isNative(namespace: ApiObject, names: TenantNames): boolean {
  return names.isTenants(namespace) && isPlatformMade(namespace) && !adoptionIn(namespace);
}

function isForeign(namespace: ApiObject, names: TenantNames): boolean {
  return namespace.metadata.labels?.[labels.tenant] !== undefined && !names.isTenants(namespace);
}

/** A token reaches one namespace: the one that is a tenant's already, else one with functions, else ours. */
function obstacleTo(candidate: Candidate, namesakes: Candidate[], names: TenantNames): string | undefined {
  if (isLeaving(candidate.namespace)) return "It is being deleted.";
  if (isForeign(candidate.namespace, names)) return "It belongs to an installation with another prefix.";
  const claimOf = ({ namespace, functions, id }: Candidate): number =>
    4 * Number(names.isTenants(namespace)) +
    2 * Number(functions.length > 0) +
    Number(namespace.metadata.name === names.prefix + id);
  const [chosen = candidate] = namesakes
    .filter(({ namespace }) => !isLeaving(namespace) && !isForeign(namespace, names))
    .sort((a, b) => claimOf(b) - claimOf(a));
  if (chosen === candidate) return undefined;
  return `The id ${candidate.id} also has ${chosen.namespace.metadata.name}, which its token reaches. Move the functions there, or delete that one and adopt again.`;
}

async function adoptOne(
  { store, names, tenants, maxFunctions }: AdoptionParts,
  candidate: Candidate,
  { dryRun, expiryAnnotation }: AdoptionOptions,
): Promise<NamespaceReport> {
  const { id, namespace, functions } = candidate;
  const { name } = namespace.metadata;
  const { adoption, ...found } = await survey(store, candidate, expiryAnnotation);
  const [before, record] = [adoptionIn(namespace), JSON.stringify(adoption)];
  if (before && provisionedWith(namespace) && isDeepStrictEqual(before, JSON.parse(record)))
    return reportOf(candidate, "unchanged", found);

  const isOverLimit = !before && functions.length > maxFunctions;
  if (isOverLimit) found.notes.push(`Its quota is raised to the ${functions.length} functions that it has.`);
  const firstMarks = {
    [annotations.adoptedBy]: names.prefix,
    [annotations.lastActiveAt]: new Date().toISOString(),
    // If its owner came before the adoption, the old quota was taken for the tenant's own.
    [annotations.quota]: isOverLimit ? JSON.stringify({ functions: functions.length }) : undefined,
    [annotations.provisioned]: undefined,
  };
  if (!dryRun) {
    const marks = { ...(before ? {} : firstMarks), [annotations.adoption]: record };
    await tenants.adopt(name, marks, { [labels.tenant]: id, [labels.madeBy]: PLATFORM });
  }
  return reportOf(candidate, before ? "updated" : "adopted", found);
}

function reportOf(
  { namespace, functions }: Candidate,
  outcome: NamespaceReport["outcome"],
  found: Partial<Omit<Survey, "adoption">>,
): NamespaceReport {
  const empty = { expiries: [], mounts: [], notes: [] };
  return { namespace: namespace.metadata.name, outcome, functions: functions.length, ...empty, ...found };
}
