resource "fission_time_trigger" "nightly" {
  name     = "nightly"
  function = fission_function.orders.name
  cron     = "CRON_TZ=Europe/Berlin 0 1 * * *"
  subpath  = "/archive"
}
