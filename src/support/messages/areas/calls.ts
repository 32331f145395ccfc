// Why a call, or the instance that takes it, failed.

export const sentences = {
  failure_needs_read_scope: "The function failed. A key with the scope read is told why.",
  still_being_built: "The function is still being built.",
  no_serving_version: "No version of the function serves yet.",
  version_starting: "The version is still being started. Try again shortly.",
  test_call_timed_out:
    "No answer came in {seconds:number}s ({setting}): specialization timed out, or the handler is still running.",
  call_cut_by_shutdown:
    "The platform stopped, and the call did not end within {seconds:number} s (SLESS_DRAIN_TIMEOUT).",
  handler_failed: "The handler failed.",
  function_failed: "The function failed.",
  late_work_failed: "The work after the answer failed: {cause:message}",
  function_timed_out: "The function timed out after {seconds:number} s.",
  call_timed_out: "The call took longer than its timeout of {seconds:number}s.",
  switched_off: "{name:word} is switched off: its replicas are 0.",
  not_deployed: "{name:word} has not been deployed.",
  function_deleted: "The Function was deleted.",
  server_stopping: "The server is stopping.",
  call_cut_off: "The call was cut off before its answer came.",
  caller_went_away: "The caller went away before the answer came.",
  concurrency_limit_reached:
    "This tenant has {limit:number} calls under way, which is the limit (SLESS_CONCURRENCY_LIMIT).",
  rate_limit_reached: "This tenant is past the limit of {limit:number} calls a second (SLESS_RATE_LIMIT).",
  no_free_instance: "{summary:phrase}: {cause:phrase}.",
  function_called_itself:
    "The function called itself, and has no instance free to take that call. Raise max_scale, or make the call async.",
  instance_being_replaced: "The function's instance is being replaced.",
  websocket_failed: "The function's WebSocket failed: {cause}.",
  websocket_dropped: "The function dropped the WebSocket without closing it.",
  connection_no_longer_taken: "The function no longer takes this connection.",
  bad_websocket_handshake: "The function's WebSocket handshake is not valid: {cause:term}.",
  switched_protocols: "The function switched protocols unasked.",
  answer_broken_off_or_late: "The function broke off its answer: it failed, or ran out of time.",
  answer_broken_off: "The function broke off its answer.",
  answer_broken_off_because: "The function broke off its answer: {cause:term}.",
  answer_not_http: "The function's answer is not valid HTTP: {cause:term}.",
  takes_no_connections: "The function takes no connections.",
  closed_connection: "The function closed the connection.",
} as const;

export const phrases = {
  queue_of_calls_full: "{count:number} calls are waiting already",
  none_came_free: "No instance came free within {seconds:number} s",
  instances_full: "every instance has all the calls that it can take. Raise max_scale",
  instances_blocked: "every instance is too busy to answer. Raise max_scale",
  instances_starting: "further instances have not started",
  machine_full: "the machine's processes are in use, or this tenant's share of them",
  answer_broken_off_by_exit: "The function broke off its answer: its process ended",
  http_headers_too_large: "its headers pass 64 KiB",
  http_bad_chunks: "its chunks are malformed",
  http_bad_status: "it has no status between 100 and 599",
  http_switched_protocols: "it switches protocols unasked",
  http_bad_encoding: "its Transfer-Encoding is not chunked",
  http_bad_length: "its Content-Length is no number",
  http_nameless_header: "it has a header without a name",
} as const;
