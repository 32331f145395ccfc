terraform {
  required_providers {
    sless = {
      source  = "terraform.local/sless/sless"
      version = "~> 0.1.20"
    }
  }
}

# The address and the token come from SLESS_ENDPOINT and SLESS_API_TOKEN.
provider "sless" {}

variable "dsn" {
  description = "The database, as postgres://user:password@host:5432/name."
  type        = string
  sensitive   = true
}

variable "run_id" {
  description = "Raise it to run the job once more."
  type        = number
  default     = 1
}

resource "sless_job" "migrate" {
  name       = "notes-migrate"
  runtime    = "nodejs20"
  source_dir = "${path.module}/code"
  entrypoint = "notes.migrate"
  event_json = jsonencode({ note = "Written by run ${var.run_id}" })
  run_id     = var.run_id

  secret_env_vars = {
    PG_DSN = var.dsn
  }
}

resource "sless_service" "notes" {
  name       = "notes"
  runtime    = "nodejs20"
  source_dir = "${path.module}/code"
  entrypoint = "notes.list"

  secret_env_vars = {
    PG_DSN = var.dsn
  }

  # New code never serves before its table is there.
  depends_on = [sless_job.migrate]
}

output "url" {
  value = sless_service.notes.url
}

output "job_message" {
  value = sless_job.migrate.job_message
}
