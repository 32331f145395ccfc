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
  name          = "php-server"
  runtime       = "php"
  code_dir      = "${path.module}/code"
  start_command = "php -S 127.0.0.1:$PORT -t public"
  url           = "/php-server/*"
}

output "url" {
  value = fission_simple_function.server.invoke_url
}
