// The labels and annotations that the product writes on objects. They are a stored format: every later
// release must read them.
import type { ApiObject } from "./store.ts";

export const labels = {
  /** On everything that the platform itself made, and may therefore remove. */
  madeBy: "sless.io/made-by",
  /** The simple function that an object is part of. */
  function: "sless.io/function",
  /** On a version's Package until its deploy is complete. */
  deploying: "sless.io/deploying",
  /** On a version's Package whose deploy failed after its owner had been answered. */
  failed: "sless.io/failed",
  /** On a Function or a Deployment that runs one version beside the live one: to try it out, or to give it calls. */
  candidate: "sless.io/candidate",
  /** On a Secret or ConfigMap that a tenant made, and may therefore use. */
  tenantOwned: "sless.io/tenant-owned",
  /** On what was made for an object of the sless API: that object's uid. */
  owner: "sless.io/owner",
  /** On what the pods driver makes, and so on each of its pods: what it is for. */
  role: "sless.io/role",
  /** On a tenant's Namespace: the tenant's id. */
  tenant: "sless.io/tenant",
  /** On the ConfigMap that records a custom domain. */
  domain: "sless.io/domain",
  /** On that ConfigMap: the namespace of the tenant that holds the domain. */
  domainHolder: "sless.io/domain-holder",
  /** On the ConfigMap that records an API key: the namespace of its tenant. */
  keyHolder: "sless.io/key-holder",
  /** On that ConfigMap. */
  key: "sless.io/key",
  /** On the Secret of a certificate that came by ACME: a digest of the URL of its authority. */
  authority: "sless.io/authority",
  /** On the Lease that holds a schedule's state: the kind of object that asks for the schedule. */
  schedules: "sless.io/schedules",
} as const;

export const annotations = {
  /** On a Package: the identity of its code, and the archive that this was true of. */
  code: "sless.io/code",
  /** On a plain Package, until its build has ended and its Functions have been told of its code. */
  unsettled: "sless.io/unsettled",
  /** On a version's Package: everything needed to finish its deploy. */
  intent: "sless.io/intent",
  /** On a version's Package: the handler style and the warnings that its adapter reported. */
  loadReport: "sless.io/load-report",
  /** On a function's own HTTPTrigger: it takes the methods that it cannot list too. */
  anyMethod: "sless.io/any-method",
  /** On a function's own HTTPTrigger: its owner named its methods, though they are the default ones. */
  chosenMethods: "sless.io/chosen-methods",
  /** On an HTTPTrigger: the last switch of a function that it calls. Writing it makes Fission's router look again. */
  refreshedFor: "sless.io/refreshed-for",
  /** On an always-on Function that is pooled while Fission removes its Deployment: the `MinScale` to return to. */
  pendingMinScale: "sless.io/pending-min-scale",
  /** On a version's Package: why its deploy failed. */
  failure: "sless.io/failure",
  /** On a Function: the handler style of the version that serves, as its adapter reported it. */
  style: "sless.io/handler-style",
  /** On a Function: the calls that one instance of the version that serves takes at once. */
  concurrency: "sless.io/concurrency",
  /** On a Function: the key by which the adapter of the version that serves knows the invoker. */
  invokerKey: "sless.io/invoker-key",
  /** On a Function: the Package of the version before this one. */
  previous: "sless.io/previous",
  /** On a Function or a Deployment: the versions that take its calls, and its rollout. */
  serving: "sless.io/serving",
  /** On a sless.io object: who wrote its spec through `/v1`, and for which generation. */
  changedBy: "sless.io/changed-by",
  /** On a FunctionJob that was restored: the uid that it first had, under which the history has its runs. */
  firstUid: "sless.io/first-uid",
  /** On a Function: the keys of the labels that its owner asked for. */
  labelKeys: "sless.io/label-keys",
  /** On a Function: the tool that deployed it last. On a sless.io object: `terraform` if that wrote it, or else `console` if that made it. */
  managedBy: "sless.io/managed-by",
  /** On a Function: that tool's own name for what it deployed. */
  edition: "sless.io/edition",
  /** On a Function: the entrypoint that its owner gave, where it was not left to detection. */
  entrypoint: "sless.io/entrypoint",
  /** On a Function: the uid of the sless.io object that declares it. */
  owner: "sless.io/owner",
  /** On a Function or a Deployment: its settings as JSON, except those that have a place of their own. */
  settings: "sless.io/settings",
  /** On a TimeTrigger whose `cron` is not its owner's own words: the schedule as that wrote it. */
  schedule: "sless.io/schedule",
  /** On a TimeTrigger or a Deployment: when its schedule was set, or taken over from Fission's timer. */
  scheduleSince: "sless.io/schedule-since",
  /** On an HTTPTrigger, a Deployment or a sless.io Service: its route is switched off. */
  routeOff: "sless.io/route-off",
  /** On a TimeTrigger or a Deployment: its schedule is. */
  scheduleOff: "sless.io/schedule-off",
  /** On a MessageQueueTrigger: it is. */
  queueOff: "sless.io/queue-off",
  /** On a Lease: how far a schedule has come, and which records it still owes the history. */
  scheduleState: "sless.io/schedule-state",
  private: "sless.io/private",
  ttl: "sless.io/ttl",
  expiresAt: "sless.io/expires-at",
  /** On a tenant's Secret, whose values are never read back: changes whenever they do. */
  dataRevision: "sless.io/data-revision",
  /** On a tenant's Secret: its keys. */
  dataKeys: "sless.io/data-keys",
  /** On a Namespace: the `sub` of its tenant's tokens. */
  subject: "sless.io/subject",
  lastActiveAt: "sless.io/last-active-at",
  suspended: "sless.io/suspended",
  /** On a Namespace: the figures in which its tenant's quota departs from the defaults. */
  quota: "sless.io/quota",
  /** On a Namespace: the names of its tenant's queues, separated by commas. */
  queues: "sless.io/queues",
  /** On a Namespace, once it is whole: a digest of the settings and quota that it was provisioned with. */
  provisioned: "sless.io/provisioned",
  /** On a Namespace or a Function whose removal has begun, so that another process can finish it. */
  removing: "sless.io/removing",
  /** On a Namespace that an earlier tool made: the prefix of the installation that adopted it. */
  adoptedBy: "sless.io/adopted-by",
  /** On such a Namespace: what could not be written on its objects without restarting their pods. */
  adoption: "sless.io/adoption",
  /** On a ResourceQuota: the limits as the platform last wrote them, which shows an edit by hand. */
  appliedQuota: "sless.io/applied-quota",
  /** On a Namespace: the Pod Security level that the platform gave it, which shows a change by hand. */
  appliedPodSecurity: "sless.io/applied-pod-security",
} as const;

export const PLATFORM = "platform";

/** The `managedBy` of a function that a sless.io object deployed. */
export const OPERATOR = "operator";

export function isPlatformMade(object: ApiObject): boolean {
  return object.metadata.labels?.[labels.madeBy] === PLATFORM;
}

export function isSimple({ metadata }: ApiObject): boolean {
  return metadata.labels?.[labels.function] === metadata.name;
}

export function isCandidate({ metadata }: ApiObject): boolean {
  return metadata.labels?.[labels.candidate] === "true";
}

export function isPrivate(fn: ApiObject): boolean {
  return fn.metadata.annotations?.[annotations.private] === "true";
}

export function isRemoving({ metadata }: ApiObject): boolean {
  return Boolean(metadata.annotations?.[annotations.removing]);
}

/** In milliseconds since the epoch. It is infinite without a TTL, and long past once removal has begun. */
export function expiryOf(fn: ApiObject): number {
  if (isRemoving(fn)) return 0;
  const expiresAt = fn.metadata.annotations?.[annotations.expiresAt];
  return (expiresAt && Date.parse(expiresAt)) || Number.POSITIVE_INFINITY;
}
