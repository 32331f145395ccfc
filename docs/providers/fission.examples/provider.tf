terraform {
  required_providers {
    fission = {
      source  = "terraform.local/sless/fission"
      version = "~> 0.1.20"
    }
  }
}

# A cluster that runs Fission.
provider "fission" {
  kubeconfig_path = "~/.kube/config"
  namespace       = "default"
}

# A sless platform. The token comes from FISSION_TOKEN.
provider "fission" {
  alias    = "platform"
  endpoint = "http://127.0.0.1:8090"
}
