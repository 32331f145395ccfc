# Starts the server in a copy of the code, waits until it listens, and says why if it does not.

# The code is read-only on some backends, so the server runs in a copy. Dependencies and large files are linked.
copy_code() {
  for path in "$code"/* "$code"/.[!.]* "$code"/..?*; do
    case ${path##*/} in
      node_modules | vendor | sless_adapter.d) ln -s "$path" "$state/app/" || return ;;
      *) [ ! -e "$path" ] || set -- "$@" "$path" ;;
    esac
  done
  [ $# -gt 0 ] || return 0
  find "$@" -prune \( -type f -size +16384 -exec ln -s {} "$state/app/" \; -o -print0 \) |
    xargs -0 sh -c '[ $# = 0 ] || cp -R "$@" "$0"' "$state/app/"
}

use_dependencies() {
  case $language in
    nodejs) PATH=$PWD/node_modules/.bin:$PATH ;;
    python)
      # As the user's site, their .pth files count, and they come before the image's own packages.
      export PYTHONUSERBASE="$state/python" PYTHONUNBUFFERED=1
      site=$(python3 -m site --user-site)
      mkdir -p "${site%/*}" && ln -s "$code/sless_adapter.d/packages" "$site"
      PATH=$code/sless_adapter.d/packages/bin:$PATH
      ;;
    php)
      # PHP's own server would take one call at a time, and show its warnings to the caller.
      printf 'display_errors=0\nlog_errors=1\n' >"$state/server.ini"
      export PHP_CLI_SERVER_WORKERS=8 PHP_INI_SCAN_DIR="${PHP_INI_SCAN_DIR-:}$state"
      PATH=$PATH:$PWD/vendor/bin
      ;;
    ruby)
      [ ! -d vendor/bundle ] || export BUNDLE_PATH=vendor/bundle
      export BUNDLE_WITHOUT=development:test BUNDLE_SILENCE_ROOT_WARNING=true
      ;;
    perl) export PERL5LIB="$PWD/lib:$PWD/local/lib/perl5${PERL5LIB:+:$PERL5LIB}" ;;
  esac
}

# The range lies below that of outgoing connections.
choose_port() {
  until port=$((20000 + $(od -An -N2 -tu2 /dev/urandom) % 12000)) && ! is_taken "$port"; do :; done
}

# Sets `host` if the server listens on its port.
find_host() {
  is_taken "$port" || return
  [ -f /proc/net/tcp ] || { host=127.0.0.1; return; }
  for place in $(own_listeners); do
    case ${place%":$(printf %04X "$port")"} in
      00000000 | *0100007F | 00000000000000000000000000000000) host=127.0.0.1 ;;
      00000000000000000000000001000000) host=${host:-::1} ;;
    esac
  done
  [ -n "$host" ]
}

# Its last lines explain a failure. A stack's frames would push the cause out of them.
keep_last_lines() {
  LC_ALL=C awk '
    !/^[ \t]+(at|from) / { kept[++count % 40] = length($0) > 500 ? substr($0, 1, 500) "..." : $0 }
    END {
      for (n = count; n > 0 && n > count - 40 && length(text kept[n % 40]) < 1800; n--) text = kept[n % 40] "\n" text
      printf "%s", text
    }'
}

start_server() {
  keep_last_lines <"$state/both" >"$state/output" 3>&- 4<&- 5>&- &
  keeper=$!
  # Both hold the pipe from their start. Otherwise it could end with the first, before the second has opened it.
  {
    tee "$state/both" <"$state/out" 3>&- 4<&- 5>&- &
    copiers=$!
    tee "$state/both" <"$state/err" >&2 3>&- 4<&- 5>&- &
    copiers="$copiers $!"
  } 6>"$state/both"
  (
    cd "$state/app" || exit
    use_dependencies
    export HOST=127.0.0.1 HOSTNAME=127.0.0.1
    # The function's variables may have the names of this script's.
    set -- "$port" "$start_command"
    export_variables
    PORT=$1 exec /bin/sh -c "$2"
  ) >"$state/out" 2>"$state/err" 3>&- 4<&- 5>&- &
  server=$!
}

# A process that the server left behind may hold its output open.
await_output() {
  for _ in $(seq 20); do
    kill -0 "$keeper" 2>/dev/null || return 0
    sleep 0.03
  done
  kill $copiers 2>/dev/null
  wait "$keeper"
}

describe_exit() {
  case $1 in
    0) echo "exit code 0. It must stay in the foreground" ;;
    126) echo "exit code 126: a program that it names is not executable" ;;
    127) echo "exit code 127: a program that it names was not found" ;;
    137) echo "SIGKILL, most often for lack of memory. Try a higher memory_mb" ;;
    *) echo "exit code $1" ;;
  esac
}

describe_listeners() {
  for place in $(own_listeners); do
    [ "$((0x${place#*:}))" = "$port" ] && echo "an address other than 127.0.0.1" || echo "port $((0x${place#*:}))"
  done | sort -u | awk '{ printf "%s%s", (NR > 1 ? " and " : ""), $0 }'
}

# Sets `failure` unless the server comes to listen.
await_server() {
  began=$(date +%s) strayed='' polls=0
  until find_host; do
    if ! kill -0 "$server" 2>/dev/null; then
      wait "$server"
      failure="start_command ended before it listened on \$PORT, with $(describe_exit $?)."
      return
    fi
    polls=$((polls + 1))
    if [ "$polls" -lt 25 ]; then sleep 0.01; else sleep 0.04; fi
    [ $((polls % 10)) = 0 ] || continue
    waited=$(($(date +%s) - began))
    elsewhere=$(describe_listeners)
    [ -n "$elsewhere" ] && strayed=${strayed:-$waited} || strayed=''
    if [ -n "$strayed" ] && [ $((waited - strayed)) -gt "$stray_seconds" ] && ! find_host; then
      failure="The server listens on $elsewhere. It must listen on 127.0.0.1 or 0.0.0.0, at the port in \$PORT."
    elif [ "$waited" -gt "$start_seconds" ] && [ -z "$strayed" ]; then
      failure="The server did not listen on \$PORT within $start_seconds s."
    fi
    [ -z "$failure" ] || { kill -s KILL $(family_of "$server") 2>/dev/null; return; }
  done
}

as_json() {
  printf '%s\n' "$1" | LC_ALL=C sed -e "s/$(printf '\033')\[[0-9;]*[A-Za-z]//g" -e 's/[\\"]/\\&/g' |
    LC_ALL=C tr -d '\000-\010\013-\037' | LC_ALL=C tr '\t' ' ' |
    LC_ALL=C awk '{ printf "%s%s", (NR > 1 ? "\\n" : "\""), $0 } END { print "\"" }'
}

# Starts the server, and sets `report` to what a probe is answered. If it does not start, `failure` says why.
load() {
  [ -z "$log_mark" ] || printf '%s\n' "$log_mark"
  if ! complaint=$(copy_code 2>&1); then
    failure="The code could not be copied to a writable folder: ${complaint%%"$newline"*}"
  else
    choose_port
    start_server
    await_server
    [ -z "$failure" ] || await_output
  fi
  if [ -n "$failure" ]; then
    printf '%s\n' "$failure" >&2
    [ ! -s "$state/output" ] || failure="$failure Its last output:$newline$(cat "$state/output")"
    error="{\"kind\":\"exception\",\"message\":$(as_json "$failure")}"
    report="{\"version\":\"$version\",\"error\":$error}" host=- port=0
    return 1
  fi
  # The build's report holds its warnings.
  built=$(cat "$code/sless_adapter.d/report.json" 2>/dev/null) || built='{"warnings":[]}'
  report="{\"version\":\"$version\",\"style\":\"http\",${built#?}"
}
