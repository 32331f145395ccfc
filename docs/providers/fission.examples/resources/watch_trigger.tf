resource "fission_watch_trigger" "jobs" {
  name     = "jobs"
  function = fission_function.orders.name
  type     = "job"
}
