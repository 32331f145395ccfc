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

resource "fission_simple_function" "server" {
  name          = "ruby-server"
  runtime       = "ruby"
  code_dir      = "${path.module}/code"
  start_command = "bundle exec puma -b tcp://127.0.0.1:$PORT"
  url           = "/ruby-server/*"
}

output "url" {
  value = fission_simple_function.server.invoke_url
}
