// Routes, the gateway and domains.

export const sentences = {
  route_taken:
    "{methods} {path:word} is already served by the trigger {trigger:key}. Choose another path or method, or free the route first.",
  route_taken_by_function:
    "{methods} {path:word} is already served by the trigger {trigger:key} for the function {name:word}. Choose another path or method, or free the route first.",
  body_timed_out: "The request's body did not arrive in time.",
  function_moved: "The function moved while it was being sent the body. Send it again.",
  call_ended_before_body: "The call ended before its body did.",
  call_ended_before_body_sent: "The call ended before its body was sent.",
  uploads_fill_server: "The uploads under way on this server fill {limit:phrase}. Try again shortly.",
  uploads_fill_share: "This tenant's uploads would take more than its half of {limit:phrase}.",
  caller_left: "The caller left.",
  path_hides_segment: 'The path must not hide "..", "." or a control character in its escapes.',
  path_bad_escape: "The path has a % that does not start an escape of UTF-8.",
  trigger_without_function: "The trigger {name:word} names a function that does not exist.",
  weighted_route_to_private:
    "A weighted route cannot lead to a private function. Make it public, or take it out of the weights.",
  function_is_private: "This function is private, and the token is not its owner's.",
  weighted_route_to_async:
    "A weighted route cannot lead to an async function. Turn async off, or take it out of the weights.",
  async_websocket: "An async call is made later, so it cannot open a WebSocket.",
  bad_websocket_request:
    "A WebSocket needs a valid Sec-WebSocket-Key, and Sec-WebSocket-Version {version:number}.",
  no_tunnels: "The gateway opens no tunnels, so it takes no CONNECT.",
  body_not_allowed: "A {method:word} request must not have a body. Send it with another method.",
  method_not_allowed: "This route takes only {methods}.{hint:term}",
  no_function_at_path: "No function answers at this path.",
  weighted_path_has_slash: "The path of a weighted route must not hold %2F.",
  weights_all_zero: "Every weight of the trigger {name:word} is 0.",
  domain_limit_reached: "A tenant may have {limit:number} domains (SLESS_MAX_DOMAINS). Remove one first.",
  domain_claimed_meanwhile: "{host:word} was claimed at the same moment.",
  host_invalid: "host {flaw:phrase}.",
  host_is_platforms: "{host:word} is one of the platform's own hosts.",
  domain_already_yours: "You have {host:word} already, for the function {name:word}.",
  domain_of_other_tenant:
    "Another tenant holds {host:word}. If it is yours, make {value:word} the only TXT record of {record:word}, and add it again.",
  no_such_domain: "You have no domain {host}.",
  certificate_requested: "Its certificate has been asked for.",
  domain_function_not_deployed: "The function {name:word} is not deployed.",
  domain_function_without_route:
    "The function {name:word} has no route. Give it one, such as /{name:word}/*.",
  domain_record_damaged: "The record {name:word} is damaged, or of a newer release.",
  domain_awaits_txt: "It waits for a TXT record at {record:word}, with the value {value:word}.",
  dns_silent: "DNS gave no answer for {name:word} ({cause}).",
  domain_awaits_address: "It waits for DNS to give {host:word} an address that leads here.",
  certificate_not_renewed: "Its certificate could not be renewed. {cause:message}",
  next_try_at: "The next try is at {time:time}.",
  certificate_not_issued: "The certificate authority issued none. {cause:message} {next:sentence}",
  authority_unreachable: "It cannot be reached ({cause}).",
  certificate_objects_refused: "The cluster refused its Ingress or its Certificate: {cause:message}",
  no_certificate_issuer: "It has no certificate, since the administrator has not set SLESS_CERT_ISSUER.",
  awaits_cert_manager:
    "It waits for cert-manager to take up its Ingress. The cluster must have that installed.",
  awaits_certificate: "It waits for its certificate. cert-manager says: {cause:term}",
  cert_manager_did_not_renew: "Its certificate could not be renewed. cert-manager says: {cause}",
} as const;

export const reasons = {
  route_variable_and_wildcard: "cannot have both a {variable:word} and /* at its end",
  path_not_absolute: 'must start with "/"',
  path_too_long: "must be at most {limit:number} characters long",
  path_unpaired_brace: "has a brace without its pair",
  path_not_plain: "must be a plain path, without white space, ?, #, % or \\",
  path_bad_segment: 'must not contain "//", or "." or ".." as a segment',
  path_bad_variable: 'has a variable named "{name}"; use letters, digits, - and _',
  path_empty_pattern: "has an empty pattern for {{name}}",
  path_capturing_group: "has a capturing group in {{name}}, which would crash Fission's router; write (?:…)",
  path_several_variables: "may have only one variable in each segment",
  path_complex_regex: "may use only simple regexes, such as {id:[0-9]+}, or {rest:.*} at its end",
} as const;

export const phrases = {
  preflight_needs_options: " A CORS preflight needs OPTIONS among them.",
  host_is_wildcard: "cannot be a wildcard. Add each host by itself",
  host_is_address: "must be a name, and not an address",
  host_not_full_name: "must be a host's full name, such as shop.example.com, with no scheme, port or path",
  nothing_yet: "nothing yet",
} as const;
