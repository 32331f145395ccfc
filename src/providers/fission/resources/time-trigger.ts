import { type TimeTrigger, TimeTriggers } from "#backends/fission/objects/kinds.ts";
import { scheduleAttributes } from "#backends/fission/terraform-attributes.ts";
import { sinceOf } from "#backends/fission/time-trigger.ts";
import { validateSubpath } from "#functions/path-template.ts";
import { httpMethods } from "#functions/route.ts";
import { quoting } from "#providers/common/validators.ts";
import type { ObjectMapping } from "#providers/fission/object-resource.ts";
import * as tf from "#terraform-plugin/index.ts";
import {
  nextRuns,
  parseSchedule,
  scheduleWarnings,
  validateSchedule,
  withSundayAsZero,
} from "#triggers/cron.ts";
import { byName, target } from "./target.ts";

const schema = {
  function: target,
  cron: tf.string(
    "A cron expression with five fields, or six if the first is for seconds. Shortcuts such as `@hourly` and `@every 5m` work too. Times are in UTC, unless it starts with `CRON_TZ=<zone>`.",
    {
      required: true,
      validate: validateSchedule,
      equal: (a, b) => withSundayAsZero(a) === withSundayAsZero(b),
    },
  ),
  method: tf.choice("The HTTP method of the call.", httpMethods, { default: "POST" }),
  subpath: tf.string("The path that the function sees.", {
    default: "/",
    validate: quoting(validateSubpath),
  }),
  time_zone: tf.string("The time zone in which `cron` is interpreted.", { computed: true, stable: true }),
  next_runs: tf.list(
    "The times of the next three runs, as of the last refresh. On Fission, the times for `@every` shift when Fission's timer restarts or the trigger changes.",
    tf.element.string(),
    { computed: true },
  ),
};

export const timeTrigger: ObjectMapping<typeof schema, TimeTrigger> = {
  kind: TimeTriggers,
  description:
    "Calls a function on a schedule. On a cluster, Fission's timer makes the calls, so they do not appear in a platform's history.",
  schema,

  validate({ cron }, report) {
    for (const warning of cron === tf.UNKNOWN ? [] : scheduleWarnings(cron))
      report.warn("The trigger never fires", warning, "cron");
  },

  plan: ({ config: { cron } }) => ({
    time_zone: cron === tf.UNKNOWN ? tf.UNKNOWN : parseSchedule(cron).timeZone,
  }),

  toObject: ({ cron, method, subpath, function: name }, { current }) => ({
    spec: { ...current?.spec, cron: withSundayAsZero(cron), method, subpath, functionref: byName(name) },
  }),

  fromObject(trigger) {
    const attributes = scheduleAttributes(trigger);
    const { cron } = attributes;
    const schedule = validateSchedule(cron) ? undefined : parseSchedule(cron, sinceOf(trigger));
    return {
      ...attributes,
      time_zone: schedule?.timeZone ?? null,
      next_runs: schedule ? nextRuns(schedule) : [],
    };
  },
};
