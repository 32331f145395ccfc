import { functionDefaults as defaults } from "#backends/fission/objects/constants.ts";
import { type FissionFunction, Functions, Packages } from "#backends/fission/objects/kinds.ts";
import type { ObjectMapping, Values, Writing } from "#providers/fission/object-resource.ts";
import { annotations } from "#store/labels.ts";
import type * as tf from "#terraform-plugin/index.ts";
import { fromResources, toResources } from "./compute.ts";
import { schema, validateFunction } from "./function-schema.ts";

type Schema = typeof schema;
type Spec = FissionFunction["spec"];

export const fissionFunction: ObjectMapping<Schema, FissionFunction> = {
  kind: Functions,
  description: "A function: code from a Package, run in an Environment exactly as Fission runs it.",
  schema,
  annotations: { [annotations.managedBy]: "terraform" },
  validate: validateFunction,

  async toObject(values, writing) {
    const current = writing.current?.spec;
    const references = (names: string[] | null): Spec["secrets"] =>
      names?.map((name) => ({ name, namespace: writing.key.namespace }));
    return {
      spec: {
        ...current,
        ...(await (values.executor_type === "container" ? containerOf : codeOf)(values, writing)),
        InvokeStrategy: {
          StrategyType: "execution",
          ExecutionStrategy: {
            ...current?.InvokeStrategy.ExecutionStrategy,
            ExecutorType: values.executor_type,
            MinScale: values.min_scale,
            MaxScale: values.max_scale,
            TargetCPUPercent: values.target_cpu_percent ?? undefined,
            SpecializationTimeout: values.specialization_timeout,
          },
        },
        functionTimeout: values.function_timeout,
        idletimeout: values.idle_timeout,
        concurrency: values.concurrency,
        requestsPerPod: values.requests_per_pod,
        resources: toResources(values, current?.resources),
        secrets: references(values.secrets),
        configmaps: references(values.configmaps),
      },
    };
  },

  fromObject({ spec }) {
    const strategy = spec.InvokeStrategy.ExecutionStrategy ?? {};
    const container = strategy.ExecutorType === "container" ? containersIn(spec)[0] : undefined;
    return {
      environment: spec.environment.name || null,
      package_name: spec.package.packageref?.name || null,
      entrypoint: spec.package.functionName || null,
      executor_type: strategy.ExecutorType || "poolmgr",
      image: container?.image ?? null,
      port: container?.ports?.[0]?.containerPort ?? null,
      ...limitsIn(spec),
      ...fromResources(spec.resources),
      secrets: (spec.secrets ?? []).map(({ name }) => name),
      configmaps: (spec.configmaps ?? []).map(({ name }) => name),
    };
  },
};

function limitsIn(spec: Spec): Partial<tf.State<Schema>> {
  const strategy = spec.InvokeStrategy.ExecutionStrategy ?? {};
  return {
    min_scale: strategy.MinScale ?? 0,
    max_scale: strategy.MaxScale || 1,
    target_cpu_percent: strategy.TargetCPUPercent || null,
    specialization_timeout: strategy.SpecializationTimeout || defaults.specializationTimeout,
    function_timeout: spec.functionTimeout || defaults.functionTimeout,
    idle_timeout: spec.idletimeout ?? defaults.idleTimeout,
    concurrency: spec.concurrency || defaults.concurrency,
    requests_per_pod: spec.requestsPerPod || defaults.requestsPerPod,
  };
}

type Runnable = Pick<Spec, "environment" | "package" | "podspec">;

async function codeOf(
  values: Values<Schema>,
  { key: { namespace }, current, prior, backend }: Writing<Schema, FissionFunction>,
): Promise<Runnable> {
  const pkg = { namespace, name: values.package_name ?? "" };
  const stamped = current?.spec.package.packageref;
  const packageref =
    stamped?.name === pkg.name
      ? stamped
      : { ...pkg, resourceversion: (await backend.store.get(Packages, pkg))?.metadata.resourceVersion };
  return {
    environment: { namespace, name: values.environment ?? "" },
    package: { packageref, functionName: values.entrypoint ?? undefined },
    podspec: prior?.executor_type === "container" ? undefined : current?.spec.podspec,
  };
}

interface Container {
  name: string;
  image?: string;
  ports?: { name?: string; containerPort?: number }[];
}

function containersIn(spec: Spec | undefined): Container[] {
  return Array.isArray(spec?.podspec?.containers) ? spec.podspec.containers : [];
}

async function containerOf(
  { image, port }: Values<Schema>,
  { key, current, backend }: Writing<Schema, FissionFunction>,
): Promise<Runnable> {
  const [main, ...sidecars] = containersIn(current?.spec);
  const ports = [{ name: "http-env", ...main?.ports?.[0], containerPort: port }];
  // Older CRDs require a name here, even an empty one. Those that keep status apart refuse an empty one.
  const name = (await backend.store.separatesStatus(Packages)) ? undefined : "";
  return {
    environment: { name, namespace: "" },
    package: {},
    podspec: {
      terminationGracePeriodSeconds: 30,
      ...current?.spec.podspec,
      containers: [{ name: key.name, ...main, image, ports }, ...sidecars],
    },
  };
}
