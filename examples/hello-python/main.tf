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

resource "fission_environment" "python" {
  name  = "python"
  image = "ghcr.io/fission/python-env"
}

resource "fission_package" "hello" {
  name        = "hello"
  environment = fission_environment.python.name
  source_dir  = "${path.module}/code"
}

resource "fission_function" "hello" {
  name         = "hello"
  environment  = fission_environment.python.name
  package_name = fission_package.hello.name
  entrypoint   = "main.handler"
}

resource "fission_http_trigger" "hello" {
  name     = "hello"
  function = fission_function.hello.name
  url      = "/hello"
}

output "url" {
  value = fission_http_trigger.hello.invoke_url
}
