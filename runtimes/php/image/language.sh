handler='/opt/sless/host -serial -code /var/task -entrypoint sless_adapter.php::sless_handler php /opt/sless/server/main.php'
caller='/opt/sless/host -call'
export LANG=C.UTF-8 PHPRC=/opt/sless

prepare_build() {
  # Composer would break its errors in the middle of a word.
  export COLUMNS=1000
  [ -n "${SLESS_COMPOSER_REPOSITORY-}" ] || return 0
  case $SLESS_COMPOSER_REPOSITORY in http:*) composer config --global secure-http false ;; esac
  composer config --global repos.packagist composer "$SLESS_COMPOSER_REPOSITORY"
}
