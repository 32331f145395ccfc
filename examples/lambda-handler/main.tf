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

resource "fission_simple_function" "greeter" {
  name     = "lambda-handler"
  runtime  = "nodejs"
  code_dir = "${path.module}/code"
  url      = "/lambda-handler/*"

  # It would be detected. Setting it keeps an edit from changing the style.
  handler_style = "lambda"
}

output "url" {
  value = fission_simple_function.greeter.invoke_url
}
