resource "fission_function" "orders" {
  name         = "orders"
  environment  = fission_environment.node.name
  package_name = fission_package.orders.name
  entrypoint   = "index.handler"
  secrets      = [fission_secret.database.name]
  configmaps   = [fission_configmap.settings.name]
}

# Pods of its own, of which one always runs.
resource "fission_function" "orders_next" {
  name          = "orders-next"
  environment   = fission_environment.node.name
  package_name  = fission_package.orders.name
  entrypoint    = "next.handler"
  executor_type = "newdeploy"
  min_scale     = 1
  max_scale     = 5
}

# An image that serves HTTP itself. Only on a cluster.
resource "fission_function" "legacy" {
  name          = "legacy"
  executor_type = "container"
  image         = "registry.example.com/legacy:1.4"
  port          = 8080
}
