# Builds a server in Go, PHP or Ruby in the working directory, in Fission's stock builder and in the local engine.
# src/languages/servers/build.ts writes its steps.

# Fission's builder reads stderr only once stdout has ended.
exec 2>&1
. ./sless_adapter.d/steps.sh

run() {
  printf '$ %s\n' "$2"
  sh -c "$2" || { echo "$1 failed (exit code $?)."; exit 1; }
}

export BUNDLE_PATH=vendor/bundle BUNDLE_WITHOUT=development:test
[ ! -f Gemfile.lock ] || export BUNDLE_FROZEN=true
# Without a sandbox, Go would join whatever workspace lies above.
[ -f go.work ] || export GOWORK=off

[ -z "$install" ] || run "Installing the dependencies" "$install"
[ -z "$build_command" ] || run "build_command" "$build_command"

# An archive keeps no links. Those that lead out of the code are removed, and the others are copied.
root=$(pwd -P)
find . -type l -exec sh -c '
  for link; do
    case $(readlink -f "$link") in "$0"/*) [ ! -e "$link" ] || continue ;; esac
    echo "$link was left out, since it is a link to nothing inside the code." && rm "$link"
  done' "$root" {} +
cp -RL "$root" "$DEPLOY_PKG" && cd "$DEPLOY_PKG/sless_adapter.d" && rm build.sh steps.sh
