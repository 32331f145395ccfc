import { type FissionFunction, Functions, Packages } from "#backends/fission/objects/kinds.ts";
import { containersIn, functionAttributes } from "#backends/fission/terraform-attributes.ts";
import type { ObjectMapping, Values, Writing } from "#providers/fission/object-resource.ts";
import { annotations } from "#store/labels.ts";
import { toResources } from "./compute.ts";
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

  fromObject: functionAttributes,
};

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
