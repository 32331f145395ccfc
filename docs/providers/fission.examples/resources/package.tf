resource "fission_package" "orders" {
  name        = "orders"
  environment = fission_environment.node.name
  source_dir  = "${path.module}/orders"
  excludes    = ["test/"]
}
