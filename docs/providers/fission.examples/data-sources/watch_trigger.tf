data "fission_watch_trigger" "jobs" {
  name = "jobs"
}

output "jobs_watch_namespace" {
  value = data.fission_watch_trigger.jobs.watch_namespace
}
