// Functions and their deploys.

export const sentences = {
  no_such_function: "The function {key:key} does not exist: it may have expired, or been removed.",
  function_exists: "The function {key:key} already exists. Choose another name, or import it.",
  function_being_deployed: "The function {name:word} is being deployed. Try again once that ends.",
  function_being_built: "The function {name:word} is being built. Try again once that ends.",
  function_not_deployed_yet: "The function {name:word} has not been deployed yet.",
  no_code_to_keep: "No code was given, and there is none deployed to keep.",
  function_is_plain: "The function {name:word} is a plain Fission function, so {consequence:phrase}.",
  plain_function_in_v1:
    "{name:word} is a plain Fission function, which /v1 can call but neither show nor change.",
  function_is_job: "It is a job. Raise its run_id to run it.",
  function_is_off: "It is switched off: its replicas are 0.",
  code_changed: "The code of {name:word} has changed since this edit began.",
  no_such_code_file: "The code has no file {path}.",
  code_file_changed: "The file {path} has changed since it was listed.",
  left_out_of_zip:
    "These were left out of the zip, as secrets, caches and tools' files are: {paths}. Set any variables that the code needs in its settings.",
  nothing_to_go_back_to:
    "No version of {name:word} serves, so there is none to go back to. Mend its code, or delete it.",
  resource_exists: "The {kind:word} {name:word} already exists. Choose another name, or import it.",
  resource_being_deleted: "The {kind:word} {name:word} is being deleted.",
  resource_still_being_deleted: "The {kind:word} {name:word} is still being deleted.",
  name_of_other_resource: "A {kind:word} has the name {name:word}. Choose another.",
  changed_while_reconciled: "{kind:word} {key:key} changed while it was being reconciled.",
  function_of_job: "{name:word} is the code of a job, and is changed through /v1 or the sless provider.",
  environment_name_taken: "Simple functions need the name of the Environment {key:key}. Rename that one.",
  trigger_name_taken:
    "The function {name:word} needs the name of the {kind:word} {key:key}, which is not its own. Rename one of them.",
  build_cancelled: "The build was cancelled by a later change.",
  deploy_interrupted: "The deploy was interrupted. Deploy again.",
  deploy_cancelled: "The deploy was cancelled by a later change.",
  deploy_failed_on_server: "The deploy failed on the server.",
  deploy_timed_out:
    "The deploy did not end in {seconds:number}s. Raise build_timeout_sec if it needs longer.",
  removal_deferred:
    "The function {name:word} is deleted, but its parts will be removed only later. {cause:message}",
  function_does_not_load: "The function does not load: {cause:message}",
  fault_at_line: "{file:file}, line {line:number}: {cause:message}",
  fault_in: "{source:word}: {cause:sentence}",
  load_timed_out: "The function did not load in time: {cause:term}.",
  router_missing_for_check: "Fission's router was not found, so nothing can check that the code loads.",
  set_router_url: "{cause:sentence} Set router_url.",
  set_router_url_or_verify: '{cause:sentence} Set router_url, or verify = "never".',
  concurrency_unused:
    "max_concurrency is {limit:number}, but a handler in this language takes one call at a time. Raise max_scale instead, or run a server with start_command.",
  app_route_too_narrow:
    'The route {route:word} gives the app only its path "/". For all its paths, use {wider:term}.',
  unused_with_start_command: "{setting:word} is not used, since start_command runs the code.",
  no_code_uploaded: "No code has been uploaded.",
  no_code_uploaded_yet: "No code has been uploaded yet.",
  secrets_gone: "The secret variables are gone. Set them again.",
  changed_through_other_door: "It was changed through another door, and may differ from this spec.",
  deploying_generation: "Deploying generation {generation:number}.",
  generation_serving: "Generation {generation:number} is serving.",
  will_try_again: "Will try again: {cause:message}",
  review_without_text: "The code was not reviewed: it holds no text that could be sent.",
  review_unavailable: "The code was not reviewed: the reviewer {cause:phrase}.",
  review_reported: "The review found the code unsafe, but only reports: {reason:message}",
  review_refused: "The review refused the code as unsafe: {reason:message}",
  review_without_reason: "It gave no reason.",
  review_partial:
    "Only {size:number} KB of the code was reviewed (SLESS_REVIEW_MAX_KB). Left out, in whole or in part: {files:term}.",
} as const;

export const reasons = {
  service_needs_route: "{name:word} is a Service, which always has one. Choose another, or make it private.",
  bad_deployed_name:
    "must be at most {limit:number} lower-case letters, digits and hyphens, starting and ending with a letter or digit.",
  full_stop: "{reason:reason}.",
  no_such_environment: "{name} does not exist",
  environment_language_unknown: "the language of {name} is not known",
  environment_unusable: "{name:word} {flaw:phrase}.",
  environment_needs_builder: "{name:word} has no builder, and the code needs one.",
  environment_needs_fission: "needs Fission, which this function does not run on.",
} as const;

export const phrases = {
  plain_has_object_settings: "its settings are those of its Fission objects",
  plain_has_no_versions: "it has no versions",
  plain_has_no_previous_version: "it has no previous version",
  does_not_exist: "does not exist",
  environment_with_start_command:
    "cannot be used with start_command, which runs in an Environment of the platform's",
  environment_only_for_servers: "runs only functions with a start_command",
  environment_of_other_language: "does not run {language:word}",
  environment_of_other_version: "must have version {version:number}",
  probe_behind_others: "other deploys were ahead of it",
  probe_unanswered: "no answer came",
  probe_instances_busy: "its instances were busy with calls",
  probe_last_status: "the last answer was a {status:number}",
  probe_older_version: "an older version still answered",
  route_with_wildcard: "a route that ends in /*",
  reviewer_timed_out: "did not answer in {seconds:number} s",
  reviewer_unreachable: "could not be reached ({cause:term})",
  no_cause: "no cause",
  reviewer_gave_no_verdict: "gave no verdict",
  reviewer_answered_status: "answered with HTTP {status:number}",
  reviewer_answer_too_long: "answered at too great a length",
} as const;
