# The postStart hook of a container on Fission. After a restart it has the stock server load the function again, with
# the request that the fetcher made. Its arguments are that request's path and body.

# Only a pod that has been given one of our versions has its settings.
ls "${SLESS_SECRETS_DIR:-/secrets}"/*/*/sless.json >/dev/null 2>&1 || exit 0

# A fetcher that has yet to start will ask by itself, and would be refused if we came first.
grep -qs ":$(printf %04X "${SLESS_FETCHER_PORT:-8000}") 0*:0000 0A" /proc/net/tcp /proc/net/tcp6 || exit 0

port=${RUNTIME_PORT:-8888}

# Fission's Alpine images have wget, and the others have bash.
post() {
  if command -v wget >/dev/null; then
    wget -q -O /dev/null --header 'Content-Type: application/json' --post-data "$2" "http://127.0.0.1:$port$1"
  else
    bash -c 'exec 3<>"/dev/tcp/127.0.0.1/$0" &&
      printf "POST %s HTTP/1.0\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" \
        "$1" "${#2}" "$2" >&3 &&
      read -r _ status _ <&3 && [[ $status == 2* ]]' "$port" "$@"
  fi
}

# The server takes a moment to listen. If it never loads the code, failing has the container restarted.
for _ in $(seq 300); do
  post "$@" 2>/dev/null && exit 0
  sleep 0.2
done
exit 1
