// Schedules, and the times that they skipped.

export const sentences = {
  schedule_never_runs: 'The schedule "{expression}" never runs, since no year has that date.',
  skipped_platform_down: "The platform was down, changing leader or unable to store anything.",
  skipped_previous_running: "The previous run was still going.",
  skipped_previous_waiting: "The previous run was still waiting for the tenant to be within its limits.",
  skipped_suspended: "The tenant was suspended.",
  skipped_switched_off: "The function was switched off: its replicas were 0.",
  skipped_expired: "The function had expired.",
  skipped_platform_stopped:
    "The platform stopped while the run waited for the tenant to be within its limits.",
  skipped_schedule_removed:
    "The schedule was removed while the run waited for the tenant to be within its limits.",
  skipped_schedule_changed: "The schedule was changed before the run began.",
  scheduled_call_lost:
    "The platform crashed or lost its store as it made this call. The function may have run, in full or in part.",
  skipped_uncounted: "{cause:sentence} More than {count:number} times were skipped, from {from:time} on.",
  skipped_several: "{cause:sentence} {count:number} times were skipped, from {from:time} to {to:time}.",
  scheduled_call_cut: "The platform stopped or changed leader during this call.",
} as const;

export const reasons = {
  schedule_invalid: '"{expression}" is not a schedule: {cause:term}.',
} as const;

export const phrases = {
  no_such_time_zone: "there is no time zone {zone}",
  every_needs_duration: "@every takes a duration such as 30s, 5m or 1h30m",
  every_too_long: "@every takes at most 292 years",
  cron_field_count: "it needs five fields (minute, hour, day, month, weekday), or six with the second first",
  cron_item_unreadable: 'the {unit:phrase} "{item}" cannot be read',
  cron_range_backwards: "the {unit:phrase} range {range:word} runs backwards",
  cron_out_of_range: "the {unit:phrase} must be from {least:number} to {most:number}, not {value}",
  cron_second: "second",
  cron_minute: "minute",
  cron_hour: "hour",
  cron_day: "day of the month",
  cron_month: "month",
  cron_weekday: "day of the week",
} as const;
