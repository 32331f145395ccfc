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

resource "fission_simple_function" "hooks" {
  name     = "hono-webhook"
  runtime  = "nodejs"
  code_dir = "${path.module}/code"
  excludes = ["node_modules/"]
  url      = "/hono-webhook/*"

  secret_env_vars = {
    WEBHOOK_SECRET = var.webhook_secret
  }
}

output "url" {
  value = fission_simple_function.hooks.invoke_url
}
