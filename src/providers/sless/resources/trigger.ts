import type { TriggerView } from "#api/v1/protocol.ts";
import { defaults, MOST_RETRIES, triggerTypes } from "#controller/constants.ts";
import { appUrl } from "#providers/common/settings.ts";
import { between, quoting } from "#providers/common/validators.ts";
import type { Client, Context } from "#providers/sless/api.ts";
import {
  identityAttributes,
  identityState,
  importIdentity,
  objectName,
  objectOf,
  write,
} from "#providers/sless/lifecycle.ts";
import { say } from "#support/messages/index.ts";
import { isQueueName } from "#support/names.ts";
import { Problem } from "#support/problem.ts";
import * as tf from "#terraform-plugin/index.ts";
import { validateSchedule } from "#triggers/cron.ts";

const schema = {
  ...identityAttributes,
  function_ref: tf.string("The name of the function or service to call.", {
    required: true,
    validate: objectName,
  }),
  type: tf.choice("The kind of trigger.", triggerTypes, { required: true }),
  schedule: tf.string(
    "For `cron`: a cron expression. Times are in UTC, unless it starts with `CRON_TZ=<zone>`.",
    {
      validate: validateSchedule,
    },
  ),
  queue: tf.string("For `queue`: the name of one of the tenant's queues.", {
    validate: quoting((name) => (isQueueName(name) ? undefined : say("bad_queue_name"))),
  }),
  max_retries: tf.integer(
    `For \`queue\`: how many times a failed message is retried before it becomes a dead letter. The default is ${defaults.maxRetries}.`,
    { validate: between(0, MOST_RETRIES) },
  ),
  enabled: tf.bool("Whether the trigger calls the function. Changing it does not replace the trigger.", {
    default: true,
  }),
  trigger_url: tf.string("For `http`: the URL that calls the function.", { computed: true, stable: true }),
  app_url: appUrl,
};

type State = tf.State<typeof schema>;

const TIMEOUT_SEC = 120;

const belongsTo = [
  { attribute: "schedule", owner: "cron", isRequired: true },
  { attribute: "queue", owner: "queue", isRequired: true },
  { attribute: "max_retries", owner: "queue", isRequired: false },
] as const;

export const trigger = tf.defineResource<typeof schema, Client>({
  description: "Calls a function: at a URL, on a schedule, or for each message of a queue.",
  schema,

  validate(config, report) {
    const { type } = config;
    if (type === tf.UNKNOWN) return;
    for (const { attribute, owner, isRequired } of belongsTo) {
      const value = config[attribute];
      if (type === owner && isRequired && value === null)
        report.error(`Missing ${attribute}`, `A ${type} trigger needs one.`, attribute);
      if (type !== owner && value !== null && value !== tf.UNKNOWN)
        report.error(`Unexpected ${attribute}`, `It is only for a ${owner} trigger.`, attribute);
    }
  },

  plan({ config: { type, function_ref }, prior }) {
    if (type !== "http" && type !== tf.UNKNOWN) return { trigger_url: null, app_url: null };
    const isSame = prior?.trigger_url && type === prior.type && function_ref === prior.function_ref;
    return isSame ? {} : { trigger_url: tf.UNKNOWN, app_url: tf.UNKNOWN };
  },

  create: (request, context) => save("create", request, context),
  update: (request, context) => save("update", request, context),

  async read(state, context) {
    if (!context.client.api) return {};
    const view = await objectOf("trigger", state, context).get();
    return view && stateOf(view);
  },

  delete: (state, context) => objectOf("trigger", state, context).remove(),
  import: importIdentity,
});

async function save(
  mode: "create" | "update",
  { planned, checkpoint }: tf.CreateRequest<typeof schema>,
  context: Context,
): Promise<Partial<State>> {
  const { name, type, function_ref, schedule, queue, max_retries, enabled } = planned;
  const spec = { type, function_ref, schedule, queue, max_retries, enabled };
  const object = objectOf("trigger", planned, context);
  const view = await write(object, { mode, spec: () => spec, waitSec: TIMEOUT_SEC, checkpoint }, context);
  if (!view.settled)
    throw new Problem(
      "timeout",
      `Nothing acted on the trigger ${name} in ${TIMEOUT_SEC}s. Is the operator running?`,
    );
  // No error, since its function may come later in the same apply.
  if (enabled && !view.active) context.warn(`The trigger ${name} is not active yet`, view.message ?? "");
  return stateOf(view);
}

function stateOf(view: TriggerView): State {
  const { type, function_ref, schedule, queue, max_retries, enabled, trigger_url, app_url = null } = view;
  return {
    ...identityState(view),
    type,
    function_ref,
    schedule,
    queue,
    max_retries,
    enabled,
    trigger_url,
    app_url,
  };
}
