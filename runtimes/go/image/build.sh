# Compiles a handler, to which src/languages/go/program.ts has added a main function.
set -e
[ -f go.work ] || export GOWORK=off
if [ ! -f go.mod ]; then
  go mod init function 2>/dev/null
  go mod tidy
elif [ ! -d vendor ]; then
  go mod download
fi
[ ! -d vendor ] || vendored=-mod=vendor
go build $vendored -o "$DEPLOY_PKG/handler" .
