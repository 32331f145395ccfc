// Builds, on every backend.

export const sentences = {
  build_waits:
    "Waiting for a build slot. Tenants share {slots:number} (SLESS_BUILD_CONCURRENCY), and one may have half. The wait does not count against the timeout.",
  build_failed: "The build failed:",
  build_out_of_memory: "The build ran out of memory:",
  image_not_pushed: "The image could not be pushed:",
  no_build_log: "(no log)",
  build_not_ended: "{subject:phrase} did not end in time.",
  build_still_waiting: "{subject:phrase} was still waiting for a build slot.",
  build_never_started:
    "{subject:phrase} never started: no builder took it up. Check that the builder pod of Environment {environment:word} runs, and that Fission watches the namespace {namespace:word}.",
  build_skipped: "The code was neither installed nor compiled, since {cause:phrase}.",
  package_cannot_be_built:
    "The code is to be built, but the Environment {name:word} {lack:phrase}, or set build = false.",
  package_without_archive: "The Package has neither a source nor a deployment archive.",
  build_stopped: "The build was stopped, since its deploy had failed or been cancelled.",
  build_disk_exceeded:
    "The build used more than {limit:phrase}. Its code, its dependencies and their caches all count, and each file 1 KB more than its size.",
  build_folder_unreadable:
    "The build made a folder that its owner may not read, so it cannot be held to {limit:phrase}.",
  build_left_nothing: "The build command left nothing at $DEPLOY_PKG.",
  package_build_failed: "The build of Package {name:word} failed.",
  package_without_source: "The Package has no source to build.",
  environment_without_builder:
    "Environment {name:word} has no builder. Give it a builder image and version 2 or 3, or put runnable code in the Package's deployment.",
  no_build_command:
    'There is no build command, so Fission would run /build, which its builder images lack. Set the builder\'s command to "build".',
  build_timed_out: "The build did not finish within {seconds:number} s.",
  build_command_failed: 'The build command "{command}" failed ({exit:phrase}).',
  build_ended_badly: "The build ended with an error ({exit:phrase}).",
  proxy_closed:
    "The server's proxy is closed to builds until SLESS_EGRESS_ALLOW has {host:word}:{port:number}.",
  image_not_listed: "The image {image:word} was pushed, but the registry does not show it.",
  no_base_image:
    "The base image {image:word} does not exist. The installation's administrator must publish it.",
  base_image_outdated:
    "The base image {image:word} is of another release. The installation's administrator must build it again.",
  build_code_unreachable: "The build could not fetch the code from the installation's storage.",
  build_index_away: "A package index did not answer: {cause}",
  build_try_interrupted: "Try {number:number} was interrupted. {cause:message}",
  build_given_up: "The build was given up after {tries:number} tries. Deploy again once the outage is over.",
  build_cannot_start: "The build cannot start. {cause:message}",
  build_too_long: "The build took too long.",
  build_pod_gone: "The build failed, and its pod is gone.",
  build_pod_disk_exceeded: "The build used more than {size:number} MB of disk (SLESS_BUILD_DISK_MB). {cause}",
  build_pod_evicted: "The build's pod was evicted. {cause}",
  registry_unreachable: "The registry {host:word} cannot be reached: {cause}",
  registry_answered: "The registry {host:word} answered {status:number} about {repository:word}.",
} as const;

export const reasons = {
  build_setting_unusable: "cannot be used, since {cause:phrase}",
} as const;

export const phrases = {
  subject_package_build: "The build of Package {key:key}",
  environment_builder: "the Environment {name:word} has {builder:phrase}",
  own_builder: "a builder of its own",
  no_builder: "no builder",
  lacks_builder_image: "has no builder. Give it a builder_image",
  lacks_environment: "does not exist. Create it first",
  build_disk_limit: "{size:number} MB of disk (SLESS_BUILD_DISK_MB)",
  exit_signal: "signal {signal:word}",
  exit_code: "exit code {code:word}",
} as const;
