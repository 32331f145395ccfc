terraform {
  required_providers {
    sless = {
      source  = "terraform.local/sless/sless"
      version = "~> 0.1.20"
    }
  }
}

# The token comes from SLESS_API_TOKEN.
provider "sless" {
  endpoint = "http://127.0.0.1:8090"
}
