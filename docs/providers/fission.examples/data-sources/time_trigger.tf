data "fission_time_trigger" "nightly" {
  name = "nightly"
}

output "nightly_next_runs" {
  value = data.fission_time_trigger.nightly.next_runs
}
