// Versions, their shares of the calls, and rollouts.

export const sentences = {
  no_such_version: "The function {name:word} has no version {version:word}. It keeps: {kept:term}.",
  version_secret_deleted: "The Secret of version {version:number} of {name:word} has been deleted.",
  no_previous_version: "The function {name:word} has no previous version.",
  version_pinned:
    "rollback_to keeps version {version:number} serving. New code and variables are deployed only once it is removed.",
  version_without_token:
    "This version was made before can_invoke was last set, so it has no valid token. Deploy its code again to give it one.",
  calls_are_split: "Its calls are split: {shares:list}.",
  function_being_rolled_out:
    "A version of {name:word} is being rolled out. Try again once that ends, or roll back.",
  rollout_stalled: "The rollout has stopped moving. {status:message}",
  rollout_of_version_cancelled: "A later change cancelled the rollout of version {version:number}.",
  rollout_undone:
    "Version {version:number} was taken back at {percent:number}% of the calls. {cause:message}",
  rollout_succeeded: "Version {version:number} takes all calls. During its rollout, {tally:phrase}.",
  rollout_untested:
    "Version {version:number} takes all calls, but got none during its rollout, so that has not tested it. Set min_calls to refuse this.",
  rollout_passed: "Version {version:number} has passed, and is taking over.",
  rollout_so_far: "So far, {tally:phrase}.",
  rollout_without_calls: "No call has reached it yet.",
  rollout_step:
    "Version {version:number} takes {percent:number}% of the calls for {interval:word} (step {step:number} of {steps:number}).",
  takeover_failed: "It could not take over. {cause:message}",
  first_deploy_takes_calls: "No version of {name:word} serves yet, so its first deploy must take the calls.",
  rollout_cancelled: "A later change cancelled its rollout.",
  rollout_too_many_errors:
    "{errors:number} of its {calls:number} calls failed, and max_error_percent is {percent:number}.",
  rollout_callers_left:
    "The callers of {abandoned:number} of its {calls:number} calls left before its answer.",
  rollout_too_few_calls: "It had {calls:number} calls, and min_calls is {least:number}.",
  rollout_call_answered: "{method:word} {path:word} answered {status:number}.",
  rollout_call_failed: "{method:word} {path:word} answered {status:number}: {cause:message}",
  last_lines: "Its last lines were:",
  printed_nothing: "It printed nothing.",
} as const;

export const phrases = {
  none: "none",
  share_of_version: "{percent:number}% to version {version:number}",
  rollout_tally: "{errors:number} of {calls:number} calls failed",
} as const;
