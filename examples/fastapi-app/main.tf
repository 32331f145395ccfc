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

resource "fission_simple_function" "rates" {
  name     = "fastapi-app"
  runtime  = "python"
  code_dir = "${path.module}/code"
  url      = "/fastapi-app/*"
}

output "url" {
  value = fission_simple_function.rates.invoke_url
}
