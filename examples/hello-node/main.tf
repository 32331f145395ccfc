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

resource "fission_simple_function" "hello" {
  name     = "hello-node"
  runtime  = "nodejs"
  code_dir = "${path.module}/code"
  url      = "/hello-node"

  env_vars = {
    GREETING = "Hello"
  }
}

output "url" {
  value = fission_simple_function.hello.invoke_url
}
