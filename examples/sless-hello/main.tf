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

variable "enabled" {
  description = "Whether the triggers call the function."
  type        = bool
  default     = true
}

variable "schedule" {
  description = "When the function is called by itself."
  type        = string
  default     = "*/5 * * * *"
}

variable "run_id" {
  description = "Raise it to run the job once more."
  type        = number
  default     = 1
}

resource "sless_function" "greet" {
  name       = "greet"
  runtime    = "nodejs20"
  source_dir = "${path.module}/greet"

  env_vars = {
    GREETING = "Hello"
  }
}

resource "sless_trigger" "http" {
  name         = "greet-http"
  type         = "http"
  function_ref = sless_function.greet.name
  enabled      = var.enabled
}

resource "sless_trigger" "cron" {
  name         = "greet-cron"
  type         = "cron"
  function_ref = sless_function.greet.name
  schedule     = var.schedule
  enabled      = var.enabled
}

resource "sless_service" "clock" {
  name       = "clock"
  runtime    = "python3.11"
  source_dir = "${path.module}/clock"
}

resource "sless_job" "sum" {
  name       = "sum"
  runtime    = "python3.11"
  source_dir = "${path.module}/sum"
  event_json = jsonencode({ input = [100, 200, 300] })
  run_id     = var.run_id
}

output "trigger_url" {
  value = sless_trigger.http.trigger_url
}

output "service_url" {
  value = sless_service.clock.url
}

output "job_message" {
  value = sless_job.sum.job_message
}
