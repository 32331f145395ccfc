#!/usr/bin/env bash
# Sends GET requests to a URL and reports statuses, throughput and latency. Needs curl 7.75 or later.
# Exits with 1 if any request got no complete 2xx answer, and with 2 if it is used wrongly.
set -euo pipefail
export LC_ALL=C

readonly MOST_REQUESTS=100000
readonly MOST_CONCURRENCY=300 # curl's own limit
readonly TIMEOUT_SECONDS=30

refuse() {
  printf '%s\nUsage: %s URL REQUESTS CONCURRENCY\n' "$1" "$0" >&2
  exit 2
}

check_count() {
  local name=$1 value=$2 most=$3
  if [[ ! $value =~ ^[1-9][0-9]{0,8}$ ]] || ((value > most)); then
    refuse "$name must be a whole number from 1 to $most, not \"$value\"."
  fi
}

(($# == 3)) || refuse "Three arguments are needed."
readonly url=$1 requests=$2 concurrency=$3
# The URL goes into a curl configuration, where quotes and backslashes have a meaning.
readonly url_shape='^https?://[^[:space:]"\]+$'
[[ $url =~ $url_shape ]] || refuse "URL must start with http:// or https://, and hold no space, quote or backslash."
check_count REQUESTS "$requests" "$MOST_REQUESTS"
check_count CONCURRENCY "$concurrency" "$MOST_CONCURRENCY"
command -v curl >/dev/null || refuse "curl is not installed."

# One curl keeps its connections open, so that starting processes is not what gets measured.
send_requests() {
  local i
  for ((i = 0; i < requests; i++)); do
    printf 'url = "%s"\noutput = /dev/null\n' "$url"
  done | curl --disable --silent --no-progress-meter --globoff --max-time "$TIMEOUT_SECONDS" \
    --parallel --parallel-immediate --parallel-max "$concurrency" \
    --write-out 'request %{time_total} %{http_code} %{exitcode}\n' --config - || true
}

# Counts by status, by curl's exit code and by microseconds. Bash lists an array's indices in order.
statuses=() errors=() latencies=()
succeeded=0 measured=0 elapsed_ms=1
TIMEFORMAT='elapsed %3R'
results=$({ time send_requests; } 2>&1)

while read -r kind seconds status code; do
  case $kind in
  elapsed) elapsed_ms=$((10#${seconds/./} > 0 ? 10#${seconds/./} : 1)) ;;
  request)
    microseconds=$((10#${seconds/./}))
    latencies[microseconds]=$((${latencies[microseconds]:-0} + 1))
    measured=$((measured + 1))
    if ((code != 0)); then
      errors[code]=$((${errors[code]:-0} + 1))
    else
      statuses[status]=$((${statuses[status]:-0} + 1))
      if [[ $status == 2?? ]]; then succeeded=$((succeeded + 1)); fi
    fi
    ;;
  *) echo "$kind $seconds $status $code" >&2 ;;
  esac
done <<<"$results"

print_percentile() {
  local label=$1 rank=$((($2 * measured + 99) / 100)) microseconds
  for microseconds in "${!latencies[@]}"; do
    rank=$((rank - latencies[microseconds]))
    if ((rank <= 0)); then
      printf 'Latency %s: %d.%d ms\n' "$label" $((microseconds / 1000)) $((microseconds % 1000 / 100))
      return
    fi
  done
}

printf 'Requests: %d, %d at a time, in %d ms\n' "$requests" "$concurrency" "$elapsed_ms"
for status in "${!statuses[@]}"; do printf 'Status %d: %d\n' "$status" "${statuses[status]}"; done
for code in "${!errors[@]}"; do printf 'No full answer (curl error %d): %d\n' "$code" "${errors[code]}"; done
tenths=$((measured * 10000 / elapsed_ms))
printf 'Requests/s: %d.%d\n' $((tenths / 10)) $((tenths % 10))
for percent in 50 90 99; do print_percentile "p$percent" "$percent"; done
print_percentile max 100
printf 'Failed: %d\n' $((requests - succeeded))
((succeeded == requests))
