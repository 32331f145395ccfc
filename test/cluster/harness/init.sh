#!/usr/bin/env bash
# Process 1 of the cluster: covers whatever Kubernetes would change on the host, then runs a command.
# When it ends, the kernel ends every other process, and the mounts and the network go with them.
set -euo pipefail

if (($$ != 1)); then
  echo "Only guard.sh may start this script: anywhere else it would mount over the host's folders." >&2
  exit 1
fi

scratch=$1
shift

mount --no-mtab -t tmpfs -o mode=755 tmpfs /run
# A second node runs this script inside the cluster, and keeps one folder of the first node's.
if [[ ${SLESS_SHARED_FOLDER:-} ]]; then
  mkdir -p "$scratch$SLESS_SHARED_FOLDER"
  mount --rbind "$SLESS_SHARED_FOLDER" "$scratch$SLESS_SHARED_FOLDER"
fi
for folder in /var/lib /var/log; do
  mkdir -p "$scratch$folder"
  mount --rbind "$scratch$folder" "$folder"
done

# cover FILE CONTENT
cover() {
  local copy
  copy=$(mktemp -p "$scratch")
  echo "$2" >"$copy"
  chmod 644 "$copy"
  mount --bind "$copy" "$1"
}
cover /etc/resolv.conf ''
cover /etc/hosts '127.0.0.1 localhost'

mount -t sysfs -o ro sysfs /sys
mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
while IFS=: read -r _ controllers _; do
  [[ $controllers ]] || continue
  hierarchy=/sys/fs/cgroup/${controllers#name=}
  mkdir "$hierarchy"
  mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "$hierarchy"
done </proc/self/cgroup

# Only the network's settings belong to a namespace. The kubelet insists on six others, so it is shown copies.
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys
cover /proc/sys/vm/overcommit_memory 1
cover /proc/sys/vm/panic_on_oom 0
cover /proc/sys/kernel/panic 10
cover /proc/sys/kernel/panic_on_oops 1
cover /proc/sys/kernel/keys/root_maxkeys 1000000
cover /proc/sys/kernel/keys/root_maxbytes 25000000

# Chromium drops its connections when the node gains an address, as it would with each pod's interface.
if [[ -d /proc/sys/net/ipv6 ]]; then echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6; fi

# unshare has already cut these mounts off from the host's: this shares them with pods alone.
mount --make-rshared /

# No exec, because process 1 has to reap containerd's orphans, as bash does while it waits.
"$@" <&0 &
wait $!
