import type { JobView } from "#api/v1/protocol.ts";
import { codeState } from "#providers/common/code.ts";
import { importedPaths, plannedSource } from "#providers/common/code-paths.ts";
import { rememberSecrets } from "#providers/common/variables.ts";
import type { Context } from "#providers/sless/api.ts";
import {
  codeOf,
  planProgram,
  programRequest,
  programState,
  secretRecordsOf,
} from "#providers/sless/function-attributes.ts";
import { identityState, importIdentity, objectOf, write } from "#providers/sless/lifecycle.ts";
import * as tf from "#terraform-plugin/index.ts";
import { DEFAULT_WAIT_SEC, schema, validate } from "./job-schema.ts";

type State = tf.State<typeof schema>;
type Config = tf.Planned<typeof schema>;

const noProgram = { source_dir: null, code_path: null, ...codeState(undefined) };

export const job = tf.defineResource({
  description:
    "Runs a function, or the job's own code, once for each `run_id`. The apply waits for the run to end, and fails if the run fails.",
  schema,
  validate,

  async plan({ config, prior, replace }, context: Context) {
    const hasCode = config.function_ref === null || plannedSource(config) !== undefined;
    const program = hasCode ? await planProgram(config, prior, context) : noProgram;
    const changesForm = prior !== null && hasCode !== (prior.runtime !== null);
    if (changesForm) replace("function_ref");
    // Terraform drops the warnings of a replacement's second plan, the one with no prior state.
    if (!prior || changesForm) await warnOfRepeat(config, context);
    return { ...program, ...planRun(config, prior) };
  },

  create: (request, context) => run("create", request, context),
  update: (request, context) => run("update", request, context),

  async read(state, context) {
    if (!context.client.api) return {};
    const view = await objectOf("job", state, context).get();
    if (!view) return undefined;
    // The platform keeps what was asked for. The state keeps what last worked, so that the plan shows the change.
    const isAhead = !isDone(view) && view.uid === state.uid;
    return isAhead ? { phase: view.phase, job_message: view.job_message } : stateOf(view, state, context);
  },

  delete: (state, context) => objectOf("job", state, context).remove(),

  import: (id, context) => ({
    ...importIdentity(id, context),
    ...importedPaths,
    wait_timeout_sec: DEFAULT_WAIT_SEC,
  }),
});

function isDone({ phase }: Pick<State, "phase">): boolean {
  return phase === "Succeeded" || phase === "Skipped";
}

function planRun({ run_id }: Config, prior: State | null): Partial<Config> {
  if (run_id === 0) return { phase: "Skipped", job_message: null };
  if (prior?.run_id === run_id && prior.phase === "Succeeded") return {};
  return { phase: run_id === tf.UNKNOWN ? tf.UNKNOWN : "Succeeded", job_message: tf.UNKNOWN };
}

/** The record of runs goes with the job, and Terraform replaces one whose first apply failed. */
async function warnOfRepeat({ name, run_id }: Config, context: Context): Promise<void> {
  if (!context.client.api || name === tf.UNKNOWN || run_id === tf.UNKNOWN || run_id === 0) return;
  const existing = await objectOf("job", { name, id: null }, context).get();
  if (!existing || existing.last_run_id < run_id) return;
  context.warn(
    `The job ${name} has been run before`,
    `Run ${existing.last_run_id} has been started. A job that is replaced forgets that, and runs again.`,
    "run_id",
  );
}

async function run(
  mode: "create" | "update",
  request: tf.CreateRequest<typeof schema> & { prior?: State },
  context: Context,
): Promise<Partial<State>> {
  const { planned, prior } = request;
  const { function_ref, runtime, run_id, event_json, timeout_sec } = planned;
  const view = await write(
    objectOf("job", planned, context),
    {
      mode,
      spec: (current) => ({
        ...(runtime && programRequest(planned, current)),
        function_ref,
        runtime,
        run_id,
        event_json,
        timeout_sec,
      }),
      code: await codeOf(request),
      waitSec: planned.wait_timeout_sec,
      checkpoint: (identity) => request.checkpoint({ ...identity, phase: "Pending" }),
    },
    context,
  );
  if (!view.settled || !isDone(view)) {
    request.checkpoint({ ...identityState(view), phase: view.phase, job_message: view.job_message });
    throw failureOf(view, planned, mode);
  }
  if (run_id !== prior?.run_id && run_id > 0 && run_id < view.last_run_id) {
    const detail = `Its last run was ${view.last_run_id}, and only a higher run_id runs it again.`;
    context.warn(`The job ${view.name} did not run`, detail, "run_id");
  }
  rememberSecrets(secretRecordsOf(view), context);
  return stateOf(view, planned, context);
}

function failureOf(
  view: JobView,
  { wait_timeout_sec }: State,
  mode: "create" | "update",
): tf.DiagnosticError {
  const { name, phase, run_id, last_run_id } = view;
  const hasStarted = last_run_id >= run_id;
  const explain = (summary: string, advice: string): tf.DiagnosticError => {
    const taint =
      mode === "create" && hasStarted
        ? "As this was its first apply, Terraform has tainted it, and the next apply replaces it and runs it afresh. `terraform untaint` prevents that."
        : undefined;
    return new tf.DiagnosticError(summary, [view.job_message, advice, taint].filter(Boolean).join("\n\n"));
  };
  if (!view.settled) {
    return explain(
      `The job ${name} is still ${phase} after ${wait_timeout_sec}s`,
      "It has not been stopped. Raise wait_timeout_sec to wait for longer.",
    );
  }
  return hasStarted
    ? explain(
        `Run ${last_run_id} of the job ${name} failed`,
        `To run it again, raise run_id to ${last_run_id + 1}.`,
      )
    : explain(`The job ${name} could not start`, "Nothing has run, so run_id may stay as it is.");
}

function stateOf(view: JobView, state: State, context: Context): Partial<State> {
  const { function_ref, run_id, event_json, phase, job_message } = view;
  return {
    ...identityState(view),
    ...programState(view, state, context),
    runtime: view.runtime as State["runtime"],
    function_ref,
    run_id,
    event_json,
    phase,
    job_message,
  };
}
