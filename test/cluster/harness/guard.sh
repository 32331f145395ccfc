#!/usr/bin/env bash
# Runs a command in new namespaces, and owns the only things of it that the host can see:
# a scratch folder, and a child of each of the caller's cgroups.
set -euo pipefail

scratch='' confined='' cgroups=()

remove_cgroup() {
  # A group stays busy until the kernel has ended the last process in it.
  for _ in {1..600}; do
    [[ -d $1 ]] || return 0
    find "$1" -depth -type d -delete 2>/dev/null || sleep 0.1
  done
  echo "Could not remove $1" >&2
}

tidy() {
  trap '' TERM INT HUP PIPE
  set +e
  if [[ $confined ]]; then { kill -KILL "$confined" && wait "$confined"; } 2>/dev/null; fi
  for group in "${cgroups[@]}"; do remove_cgroup "$group"; done
  if [[ $scratch ]]; then rm -rf --one-file-system "$scratch"; fi
}
trap tidy EXIT
trap 'exit 143' TERM INT HUP

scratch=$(mktemp -d -t sless-cluster-XXXXXX)

while IFS=: read -r _ controllers path; do
  [[ $controllers ]] || continue
  parent=/sys/fs/cgroup/${controllers#name=}$path
  group=$parent/${scratch##*/}
  cgroups+=("$group")
  mkdir "$group"
  if [[ $controllers == cpuset ]]; then
    for setting in cpuset.cpus cpuset.mems; do cat "$parent/$setting" >"$group/$setting"; done
  fi
done </proc/self/cgroup

(
  for group in "${cgroups[@]}"; do echo "$BASHPID" >"$group/cgroup.procs"; done
  exec setpriv --pdeathsig KILL unshare --net --mount --pid --uts --ipc --cgroup --mount-proc --kill-child \
    bash "$(dirname "$0")/init.sh" "$scratch" "$@"
) <&0 &
confined=$!

status=0
wait "$confined" || status=$?
confined=''
exit "$status"
