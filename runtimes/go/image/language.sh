handler='/opt/sless/host /var/task/handler'
caller='/opt/sless/host -call'

# A build's cache starts as links into the image's. The date in trim.txt stops Go from pruning them.
prepare_build() {
  export GOCACHE=/tmp/go-cache GOPATH=/tmp/go GOFLAGS='-buildvcs=false -modcacherw -ldflags=-w' GOTOOLCHAIN=local
  cp -Rs /opt/go-cache "$GOCACHE"
  rm -f "$GOCACHE/trim.txt"
  date +%s >"$GOCACHE/trim.txt"
}
