# Finds processes and their sockets. Without /proc, as on macOS, it cannot tell whose a socket is.

# Prints a process and all that descend from it.
family_of() {
  if [ -d /proc/self ]; then
    cat /proc/[0-9]*/stat 2>/dev/null | sed 's/ (.*) . / /'
  else
    ps -A -o pid= -o ppid=
  fi | awk -v first="$1" '
    { parent[$1] = $2 }
    END {
      for (pid in parent) {
        for (above = pid; above != first && above in parent; ) above = parent[above]
        if (above == first) print pid
      }
    }'
}

# Prints "ADDRESS:PORT INODE" for each TCP socket in a state, with address and port in the kernel's hexadecimal.
sockets() {
  for table in /proc/net/tcp /proc/net/tcp6; do
    # Listening sockets come first, and reading the others is slow.
    [ ! -f "$table" ] || awk -v state="$1" '$4 == state { print $2, $10; next } NR > 1 && state == "0A" { exit }' "$table"
  done
}

is_taken() {
  case " ${SLESS_FORWARDED_PORTS-} " in *" $1 "*) return 0 ;; esac
  [ -f /proc/net/tcp ] || { nc -z 127.0.0.1 "$1" 2>/dev/null; return; }
  case $(sockets 0A) in *:$(printf %04X "$1")" "*) ;; *) return 1 ;; esac
}

# Prints "ADDRESS:PORT" for each socket on which the server listens. Another process's never counts.
own_listeners() {
  held=$(for pid in $(family_of "$server"); do ls -l "/proc/$pid/fd"; done 2>/dev/null)
  sockets 0A | while read -r place inode; do
    case $held in *"socket:[$inode]"*) echo "$place" ;; esac
  done
}
