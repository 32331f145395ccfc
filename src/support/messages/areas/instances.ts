// The processes and pods that run a function.

export const sentences = {
  process_exited: "{summary:phrase} ({exit:phrase}).",
  process_late: "{summary:phrase} within {seconds:number} s.",
  entrypoint_wrong: 'The entrypoint "{entrypoint}" is wrong: {cause:term}',
  out_of_memory:
    "The function ran out of memory: its limit is {limit:number}Mi. Raise memory_mb, or the Environment's memory limit.",
  probably_out_of_memory:
    "Most often this means that memory ran out. Its limit is {limit:number}Mi: try a higher memory_mb.",
  too_many_processes: "The function was stopped: it had more than {limit:number} processes.",
  computed_without_call:
    "The instance was stopped: it computed for longer than its timeout of {seconds:number} s with no call under way.",
  blocked_too_long:
    "The instance was stopped: calls were waiting, and it had been blocked for longer than its timeout of {seconds:number} s.",
  container_needs_cluster: "The container executor runs an image, which needs a cluster.",
  server_port_open: "This server's port is open to the machine's other processes, because {cause:term}.",
  private_network_unavailable:
    "This tenant's code runs only in a private network, which the server cannot make: {cause:term}. Its administrator can run `sless doctor` for the remedy.",
  network_changed: "This process is being ended, because the machine's addresses or resolvers changed.",
  key_not_a_file_name: 'The key "{key}" of {name:word} cannot be the name of a file.',
  package_not_built: "Package {name:word} is not built yet: its build is {status:word}.",
  package_without_deployment: "Package {name:word} has no deployment archive.",
  function_without_code: "The function {name:word} has no Package with code in it.",
  function_without_package: "The function {name:word} has no Package to put code in.",
  package_missing: "Its Package, {name:word}, does not exist.",
  environment_missing: "Its Environment, {name:word}, does not exist.",
  reference_missing: "{name:word} names no {kind:word}.",
  reference_in_other_namespace: "{kind:word} {namespace:word}/{name:word} is in another namespace.",
  router_not_found: "Fission's router was not found.",
  router_unreachable: "Fission's router cannot be reached.",
  pod_unreachable: "Its pod ended, or could not be reached.",
  fission_got_no_answer:
    "Fission could not get an answer: specialization or the call timed out, or the pod ended.",
  route_not_learnt:
    "The function is deployed, but Fission's router has not learnt of its route in {seconds:number}s. Look at the router's log.",
  router_login_failed: "Cannot log in to Fission's router as {user}: {cause:phrase}.",
  pod_out_of_memory:
    "The function ran out of memory (OOMKilled). Raise memory_mb, or the Environment's memory limit.",
  image_not_pulled: "The image {image:word} cannot be pulled ({cause:word}).",
  container_keeps_ending: "The function's container keeps ending, with code {code:word} (CrashLoopBackOff).",
  pod_unschedulable: "The cluster has no room for the function's pod (Unschedulable).",
  pod_refused: "The function's pod was refused: {cause}",
  pod_removed: "Its pod was removed.",
  pod_load_timed_out: "The function did not load in {seconds:number}s.",
  pod_process_ended: "Its process ended with code {code:word}.",
  version_record_missing: "The ConfigMap of its version, {name:word}, does not exist.",
  pods_being_replaced: "Its pods are still being replaced.",
  no_pod_started: "No pod started in {seconds:number}s.",
  no_connection: "No connection was made in {seconds:number}s.",
  pod_lost_during_call: "The function's pod stopped answering during the call. Its node may be down.",
  pod_node_lost:
    "The function's pod cannot be reached, and no other started in {seconds:number}s. Its node may be down.",
  lock_lost:
    "This replica was cut off from the cluster during the change, and another may have taken over. Try again.",
  process_ended_during_call: "The function's process ended during the call.",
} as const;

export const phrases = {
  process_ended: "The function's process ended",
  runtime_did_not_start: "The runtime could not start",
  code_did_not_load: "The code could not be loaded",
  no_sandbox: "there is no sandbox",
  pasta_cannot_reach: "pasta cannot reach the gateway on {gateway}",
  network_trial_failed: "a trial failed ({cause})",
  no_tun_device: "this user cannot open /dev/net/tun",
  tool_not_installed: "{name:word} is not installed",
  tools_not_installed: "{first:word} and {rest} are not installed",
  router_unreachable_cause: "Fission's router cannot be reached",
  router_got_no_pod:
    "Fission's router answered {status:number}, having got no pod for it. Look at the pods of its Environment, and at the executor's log",
  router_without_authentication: "it has authentication off",
} as const;
