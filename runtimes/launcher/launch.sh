# Runs a function's start_command, and a relay that passes calls on to it. It is the same on every backend, and needs
# only a POSIX shell and the tools of BusyBox. src/languages/servers/launcher.ts puts the relay's text, processes.sh
# and server.sh before it.
#
#   local SOCKET     speaks the engine's control protocol on descriptor 3
#   fission          takes the place of the stock image's server
#   pods             is the base image's server
#   once COMMAND...  runs the command when the server is ready, and then ends
#
# A relay listens where its argument says, and prints "listening". At its first connection it prints "called", and reads
# the line "HOST PORT PROBE_KEY REPORT". From then on it serves. The port is 0 if the server did not start.
# With SLESS_HOLDS_ANSWERS, it keeps an answer back until 2 ms after its request's body has arrived, and answers `Expect`
# itself. Fission's router drops the connection of an answer that begins before it has read that body's end.

backend=$1
shift
state=${TMPDIR:-/tmp}/sless
newline='
'

rm -rf "$state"
mkdir -p "$state/app" || exit
mkfifo "$state/from-relay" "$state/to-relay" "$state/out" "$state/err" "$state/both" || exit

# The first argument is where it listens. The second is text that the head of every call has, in lower case.
# A third has it hold answers.
start_relay() {
  printf %s "$relay_source" >"$state/relay" || exit
  SLESS_CALL_MARK=$2 SLESS_HOLDS_ANSWERS=$3 $relay_interpreter "$state/relay" "$1" \
    >"$state/from-relay" <"$state/to-relay" 3>&- &
  relay=$!
  exec 4<"$state/from-relay" 5>"$state/to-relay"
  read -r _ <&4 || exit
}

# Only the function's own Secrets are mounted, so any match is ours. src/languages/servers/start-script.ts writes it.
read_settings() {
  for file in "${SLESS_SECRETS_DIR:-/secrets}"/*/*/start.sh; do
    [ -s "$file" ] && . "$file" && return
  done
  return 1
}

instruct_relay() {
  # A pipe may not take a long report before the relay reads.
  printf '%s %s %s %s\n' "$host" "$port" "$probe_key" "$report" >&5 &
}

# A process may outlive its server, as a file watcher does.
watch_port() {
  misses=0
  while [ "$misses" -lt 3 ] && sleep 2 && kill -0 "$relay"; do
    if is_taken "$port"; then misses=0; else misses=$((misses + 1)); fi
  done
  kill -s USR1 $$
}

# Each call has a connection of its own. On a cluster nobody else waits for them before the server is stopped.
await_calls() {
  while case $(sockets 01) in *:$(printf %04X "$1")" "*) ;; *) false ;; esac do sleep 0.1; done
}

# Every process gets the signal, since a shell or npm would not pass it on. The backend kills what takes too long.
stop() {
  trap '' TERM USR1
  case $backend in
    # Gateways take a moment to learn that a pod is leaving.
    pods) sleep 3 && await_calls 8080 ;;
    fission) await_calls 8888 ;;
  esac
  [ -n "$server" ] || exit 0
  family=$(family_of "$server")
  kill -s TERM $family 2>/dev/null
  for pid in $family; do
    while kill -0 "$pid" 2>/dev/null; do sleep 0.02; done
  done
  await_output
  exit 0
}

supervise() {
  trap 'echo "The server no longer takes connections." >&2; exit 1' USR1
  watch_port >/dev/null 2>&1 3>&- &
  wait "$server"
  status=$?
  await_output
  echo "start_command ended with $(describe_exit "$status")." >&2
  exit "$status"
}

load_in_pod() {
  code=/var/task
  read_settings || exit
  load || { printf %s "$error" >/dev/termination-log; exit 1; }
}

server='' host='' failure=''
trap stop TERM
case $backend in
  local)
    start_relay "$1" ""
    echo '{"event":"ready"}' >&3
    # The order sets `code`, and exports the engine's variables.
    IFS= read -r order <&3 && eval "$order" && read_settings || exit
    load || { printf '{"event":"failed","message":%s}\n' "$(as_json "$failure")" >&3; exec sleep 60; }
    instruct_relay
    echo '{"event":"loaded"}' >&3
    ;;
  fission)
    code=/userfunc/deployarchive
    start_relay 8888 "${newline}x-fission-function-name:" true
    # The fetcher calls when the code is in place. After a restart it is there already, and any call will do.
    read -r _ <&4 || exit
    until read_settings; do sleep 0.1; done
    # The deploy reads the failure from the relay. The container is then restarted, which tries again.
    load || { instruct_relay; sleep 30; exit 1; }
    instruct_relay
    ;;
  pods)
    load_in_pod
    [ -z "$SLESS_REPORT_LOAD" ] || printf '\n\036sless-loaded %s\n' "$report"
    start_relay 8080 "${newline}x-sless-call: $SLESS_FUNCTION$(printf '\r')"
    instruct_relay
    ;;
  once)
    event=$SLESS_EVENT
    unset SLESS_EVENT
    load_in_pod
    SLESS_EVENT=$event "$@" "$host" "$port" >"$state/result" || exit
    # The result must not land inside a line of the server's.
    trap 'printf "\n"; cat "$state/result"' EXIT
    stop
    ;;
esac
supervise
