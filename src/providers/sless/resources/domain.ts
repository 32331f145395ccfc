import type { DomainView } from "#api/console/results.ts";
import { refuseOtherTenants } from "#providers/common/identity.ts";
import { duration, quoting } from "#providers/common/validators.ts";
import { apiOf, type Client, type Context } from "#providers/sless/api.ts";
import type { ApiRequest } from "#store/kubernetes/client.ts";
import { waitUntil, withDeadline } from "#support/async.ts";
import { parseDuration } from "#support/duration.ts";
import { canonicalHost, validateHost } from "#support/host-name.ts";
import { ignoring, isProblem } from "#support/problem.ts";
import * as tf from "#terraform-plugin/index.ts";

const fixed = { computed: true, stable: true } as const;

const schema = {
  host: tf.string("The domain name, such as `shop.example.com`.", {
    required: true,
    replaces: true,
    validate: quoting(validateHost),
    equal: (a, b) => canonicalHost(a) === canonicalHost(b),
  }),
  function: tf.string(
    "The name of the function or service that the domain serves. Changing it does not replace the domain.",
    {
      required: true,
    },
  ),
  wait: tf.string(
    "How long an apply waits for the domain to be ready, such as `10m`. Leave it unset if your DNS records depend on this resource, because Terraform creates them afterwards.",
    duration,
  ),
  id: tf.string("`namespace/host`.", fixed),
  txt_name: tf.string("The name of the TXT record that proves ownership.", fixed),
  txt_value: tf.string("The value of the TXT record that proves ownership.", fixed),
  target_type: tf.string(
    "The type of the DNS record that points `host` at the platform: `CNAME`, `A` or `AAAA`.",
    fixed,
  ),
  target: tf.string("The value of the DNS record that points `host` at the platform.", fixed),
  state: tf.string("`waiting_for_dns`, `waiting_for_certificate`, `waiting_for_function` or `ready`.", {
    computed: true,
  }),
  message: tf.string("What the domain is waiting for.", { computed: true }),
  url: tf.string("The domain's URL, once the domain is verified and has its certificate.", {
    computed: true,
  }),
};

type State = tf.State<typeof schema>;

const DOMAINS = "/console/api/domains";
const ANSWER_MS = 60_000;

export const domain = tf.defineResource<typeof schema, Client>({
  description: "A custom domain, which serves a function at `/` once a DNS record proves that you own it.",
  schema,

  async create(request, context) {
    const { host, function: name } = request.planned;
    let mayBeOurs = false;
    const onAmbiguousRetry = (): void => {
      mayBeOurs = true;
    };
    const added = await ask(
      { method: "POST", path: DOMAINS, json: { host, function: name }, onAmbiguousRetry },
      context,
    ).catch(async (error) => {
      // A request whose answer was lost is repeated, and then finds what it made itself.
      const made = mayBeOurs && isProblem(error, "already_exists") && (await find(request.planned, context));
      return made || Promise.reject(error);
    });
    return settle(added, request, context);
  },

  async update(request, context) {
    const { planned } = request;
    const moved = await ask(
      { method: "PATCH", path: pathOf(planned, context), json: { function: planned.function } },
      context,
    );
    return settle(moved, request, context);
  },

  async read(state, context) {
    if (!context.client.api) return {};
    const view = await find(state, context);
    return view && stateOf(view, context);
  },

  async delete(state, context) {
    await ask({ method: "DELETE", path: pathOf(state, context) }, context).catch(ignoring("not_found"));
  },

  import(id, context) {
    const host = id.slice(id.indexOf("/") + 1);
    if (validateHost(host))
      throw new tf.DiagnosticError("Invalid import id", `"${id}" is not a host, or namespace/host.`);
    return { host, id: id.includes("/") ? id : `${apiOf(context).namespace}/${host}` };
  },
});

/** A domain that is not ready fails the apply only if `wait` is set. */
async function settle(
  written: DomainView,
  { planned, checkpoint }: tf.CreateRequest<typeof schema>,
  context: Context,
): Promise<Partial<State>> {
  checkpoint(stateOf(written, context));
  let view = written;
  const isReady = async (): Promise<boolean> => {
    view = await ask({ path: pathOf(planned, context) }, context);
    return view.state === "ready";
  };
  const summary = `The domain ${view.host} is not ready`;
  if (planned.wait && !(await waitUntil(isReady, parseDuration(planned.wait) ?? 0, context.signal)))
    throw new tf.DiagnosticError(`${summary} after ${planned.wait}`, view.message ?? "");
  if (view.state !== "ready") context.warn(`${summary} yet`, view.message ?? "");
  return stateOf(view, context);
}

function pathOf({ id, host }: State, context: Context): string {
  refuseOtherTenants(id, apiOf(context).namespace);
  return `${DOMAINS}/${canonicalHost(host)}`;
}

function find(state: State, context: Context): Promise<DomainView | undefined> {
  return ask({ path: pathOf(state, context) }, context).catch(ignoring("not_found"));
}

function ask(request: ApiRequest, context: Context): Promise<DomainView> {
  return apiOf(context).client.json({ ...request, signal: withDeadline(context.signal, ANSWER_MS) });
}

function stateOf(view: DomainView, context: Context): Partial<State> {
  const { host, state, message, url, dns } = view;
  const [proof, address] = dns;
  return {
    ...{ host, state, message, url },
    function: view.function,
    id: `${apiOf(context).namespace}/${host}`,
    txt_name: proof?.name,
    txt_value: proof?.value,
    target_type: address?.type,
    target: address?.value,
  };
}
