handler='/opt/sless/host -serial -code /var/task -entrypoint sless_handler ruby /opt/sless/server/main.rb'
caller='/opt/sless/host -call'
export LANG=C.UTF-8

# Ruby refuses a temporary folder that all may write unless it is sticky, and an emptyDir is not.
export TMPDIR=/tmp/ruby
[ -d "$TMPDIR" ] || mkdir -m 700 "$TMPDIR"

# Otherwise Bundler would try to install the version that wrote the lock file.
prepare_build() {
  BUNDLER_VERSION=$(ruby -e 'require "bundler/version"; print Bundler::VERSION')
  export BUNDLER_VERSION
}
