import {
  Canaries,
  type FunctionReference,
  type HttpTrigger,
  HttpTriggers,
} from "#backends/fission/objects/kinds.ts";
import { listRivals, routeOf, routeOfTrigger } from "#backends/fission/routes.ts";
import { routeAttributes } from "#backends/fission/terraform-attributes.ts";
import { validatePath } from "#functions/path-template.ts";
import { checkRouteIsFree, httpMethods } from "#functions/route.ts";
import { type Move, pathAside } from "#providers/common/route-moves.ts";
import { between, dnsLabel, notEmpty, quoting } from "#providers/common/validators.ts";
import { type Backend, backendOf } from "#providers/fission/backend.ts";
import { keyOf, plannedKey } from "#providers/fission/identity.ts";
import type { ObjectMapping } from "#providers/fission/object-resource.ts";
import { modify } from "#store/writes.ts";
import { isDnsSubdomain } from "#support/names.ts";
import * as tf from "#terraform-plugin/index.ts";

const routePath = { validate: quoting(validatePath) };

export function sameMethods(a: string[], b: string[]): boolean {
  return new Set(a).symmetricDifference(new Set(b)).size === 0;
}

export const invokeUrl = tf.string("The route's full URL.", { computed: true, stable: true });

const schema = {
  function: tf.string("The function to call. Set either this or `function_weights`.", {
    validate: dnsLabel(),
  }),
  function_weights: tf.map(
    "Functions, and the percentage of calls that each gets.",
    tf.element.integer({ validate: between(0, 100) }),
    {
      validateKey: dnsLabel(),
      validate: (weights) =>
        Object.values(weights).reduce((sum, weight) => sum + weight, 0) === 100
          ? undefined
          : "The weights must add up to 100.",
    },
  ),
  url: tf.string(
    "The exact path, which may contain variables such as `{id}`. Set either this or `prefix`.",
    routePath,
  ),
  prefix: tf.string("A path prefix. The route matches it and every path below it.", routePath),
  keep_prefix: tf.bool("Whether the function sees the whole path, not just what follows the prefix.", {
    default: false,
  }),
  methods: tf.list("The HTTP methods that the route takes.", tf.element.choice(httpMethods), {
    default: ["GET"],
    validate: notEmpty,
    equal: sameMethods,
  }),
  create_ingress: tf.bool("Whether Fission makes an Ingress for the route.", { default: false }),
  host: tf.string("The Ingress's host.", {
    validate: quoting((host) =>
      host === "*" || isDnsSubdomain(host.replace(/^\*\./, "")) ? undefined : "is not a host name",
    ),
  }),
  invoke_url: invokeUrl,
};

type Values = tf.State<typeof schema>;
type RouteValues = Pick<Values, "url" | "prefix" | "methods" | "create_ingress" | "host">;

export const httpTrigger: ObjectMapping<typeof schema, HttpTrigger> = {
  kind: HttpTriggers,
  description: "A route to a function, or to several by weight.",
  schema,

  validate(config, report) {
    for (const [one, other] of [
      ["function", "function_weights"],
      ["url", "prefix"],
    ] as const) {
      const given = [config[one], config[other]];
      if (
        given.every((value) => value === null) ||
        given.every((value) => value !== null && value !== tf.UNKNOWN)
      ) {
        report.error("Invalid combination", `Give exactly one of ${one} and ${other}.`, one);
      }
    }
    if (config.keep_prefix === true && config.prefix === null)
      report.warn("keep_prefix is ignored", "There is no prefix.", "keep_prefix");
    if (config.host !== null && config.create_ingress === false) {
      report.warn("host is ignored", "It is the host of the Ingress, and create_ingress is false.", "host");
    }
    if (Object.keys(config.function_weights ?? {}).length > 3) {
      report.warn(
        "Too many functions",
        "Fission's router can hang when it picks among four or more.",
        "function_weights",
      );
    }
  },

  async plan({ config, prior }, context) {
    const { backend, claims } = context.client;
    const route = tf.knownPart(config, ["url", "prefix", "methods", "create_ingress", "host"]);
    if (route === tf.UNKNOWN) return { invoke_url: tf.UNKNOWN };
    if (!backend)
      return prior?.url === route.url && prior.prefix === route.prefix ? {} : { invoke_url: tf.UNKNOWN };

    const key = plannedKey(backend, config, prior);
    if (key) {
      const name = typeof config.function === "string" ? config.function : "";
      const spec = { ...routeSpec(route), functionref: { type: "name", name } } as const;
      const isNew = !prior || !Bun.deepEquals(routeSpec(prior), routeSpec(route));
      const attribute = route.prefix ? "prefix" : "url";
      await claims.claim(backend, routeOfTrigger({ metadata: key, spec }), { isNew, attribute, context });
    }
    return { invoke_url: urlOf(backend, route) };
  },

  async around(write, { values, prior }, context) {
    const backend = backendOf(context);
    const metadata = keyOf(backend, values);
    const checked = (route: RouteValues, change: () => Promise<HttpTrigger>): Promise<HttpTrigger> => {
      // A platform checks for itself.
      if (backend.isPlatform) return change();
      return backend.lock.run(metadata.namespace, async () => {
        const spec = { ...routeSpec(route), functionref: targetOf(values) };
        checkRouteIsFree(
          routeOfTrigger({ metadata, spec }),
          await listRivals(backend.store, { namespace: metadata.namespace }, false),
        );
        return change();
      });
    };
    const move: Move = {
      from: prior && routeOf(routeSpec(prior)),
      to: routeOf(routeSpec(values)),
      reroute:
        prior &&
        ((where) => {
          const route = { from: prior, to: values, aside: { ...prior, url: pathAside(), prefix: null } }[
            where
          ];
          return checked(route, () =>
            modify(backend.store, HttpTriggers, metadata, ({ spec }) =>
              Object.assign(spec, routeSpec(route)),
            ),
          );
        }),
    };
    const saved = await context.client.moves.apply(move, () => checked(values, write), context.signal);
    await backend.awaitRoute?.(routeOf(saved.spec), context.signal);
    return saved;
  },

  toObject: async (values, { current, prior, backend }) => ({
    spec: {
      ...current?.spec,
      ...routeSpec(values),
      functionref:
        current &&
        Bun.deepEquals(values.function_weights, prior?.function_weights) &&
        (await isRolledOut(current, values, backend))
          ? current.spec.functionref
          : targetOf(values),
      keepPrefix: values.keep_prefix || undefined,
      createingress: values.create_ingress || undefined,
      ingressconfig: {
        ...current?.spec.ingressconfig,
        host: values.host ?? undefined,
        path: values.create_ingress ? (values.prefix ?? values.url ?? undefined) : undefined,
      },
    },
  }),

  async fromObject(trigger, { backend, state }) {
    const { spec } = trigger;
    const functionref =
      state && (await isRolledOut(trigger, state, backend)) ? targetOf(state) : spec.functionref;
    const route = routeAttributes({ ...spec, functionref });
    return { ...route, invoke_url: urlOf(backend, route) };
  },
};

function routeSpec({ url, prefix, methods }: RouteValues): Omit<HttpTrigger["spec"], "functionref"> {
  // Newer CRDs have a rule that fails on a trigger without this field.
  return { relativeurl: url ?? "", prefix: prefix ?? undefined, methods, method: undefined };
}

function targetOf(values: Values): FunctionReference {
  if (values.function) return { type: "name", name: values.function };
  return { type: "function-weights", name: "", functionweights: values.function_weights };
}

/** Whether the weights differ from Terraform's only because a canary is moving them, or has. */
async function isRolledOut(
  { metadata, spec }: HttpTrigger,
  { function_weights: wanted }: Values,
  { store }: Backend,
): Promise<boolean> {
  const stored = spec.functionref.functionweights;
  const functionsIn = (weights: object): string => Object.keys(weights).sort().join();
  if (!wanted || !stored || Bun.deepEquals(wanted, stored) || functionsIn(wanted) !== functionsIn(stored))
    return false;
  const { items } = await store.list(Canaries, { namespace: metadata.namespace });
  return items.some((canary) => canary.spec.trigger === metadata.name);
}

function urlOf({ baseUrl }: Backend, { url, prefix, create_ingress, host }: RouteValues): string {
  return (create_ingress && host && !host.includes("*") ? `http://${host}` : baseUrl) + (prefix ?? url);
}
