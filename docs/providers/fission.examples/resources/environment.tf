resource "fission_environment" "node" {
  name          = "node"
  image         = "ghcr.io/fission/node-env"
  builder_image = "ghcr.io/fission/node-builder"
  poolsize      = 1
  max_memory    = "256Mi"
}
