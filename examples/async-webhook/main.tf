terraform {
  required_providers {
    fission = {
      source  = "terraform.local/sless/fission"
      version = "~> 0.1.20"
    }
  }
}

# The address and the token come from FISSION_ENDPOINT and FISSION_TOKEN.
provider "fission" {}

variable "webhook_secret" {
  description = "The secret that the sender signs its deliveries with."
  type        = string
  sensitive   = true
}

variable "warehouse_url" {
  description = "The slow service that each order is passed on to."
  type        = string
}

variable "chat_url" {
  description = "An incoming webhook of Slack, or of a chat that takes the same JSON."
  type        = string
  sensitive   = true
}

resource "fission_simple_function" "orders" {
  name        = "orders"
  runtime     = "nodejs"
  code_dir    = "${path.module}/orders"
  url         = "/orders"
  methods     = ["POST"]
  async       = true
  max_retries = 2
  on_failure  = fission_simple_function.alert.name

  env_vars        = { WAREHOUSE_URL = var.warehouse_url }
  secret_env_vars = { WEBHOOK_SECRET = var.webhook_secret }
}

# It has no URL. Only the platform calls it.
resource "fission_simple_function" "alert" {
  name     = "alert"
  runtime  = "nodejs"
  code_dir = "${path.module}/alert"

  secret_env_vars = { CHAT_URL = var.chat_url }
}

output "url" {
  value = fission_simple_function.orders.invoke_url
}
