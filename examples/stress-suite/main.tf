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

resource "fission_simple_function" "stress" {
  for_each = toset(["fast", "cpu", "json"])

  name      = "stress-${each.key}"
  runtime   = "nodejs"
  code_dir  = "${path.module}/functions/${each.key}"
  url       = "/stress/${each.key}"
  max_scale = 2
}

output "urls" {
  value = { for name, function in fission_simple_function.stress : name => function.invoke_url }
}
