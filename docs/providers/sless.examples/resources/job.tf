# With code of its own.
resource "sless_job" "migrate" {
  name       = "migrate"
  runtime    = "python3.11"
  source_dir = "${path.module}/migrate"
  run_id     = 1
}

# With a function that exists anyway.
resource "sless_job" "backfill" {
  name         = "backfill"
  function_ref = sless_function.orders.name
  event_json   = jsonencode({ since = "2026-01-01" })
  run_id       = 1
}

output "backfilled" {
  value = jsondecode(sless_job.backfill.job_message)
}
