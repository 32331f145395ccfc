data "fission_environment" "node" {
  name = "node"
}

output "node_image" {
  value = data.fission_environment.node.image
}
