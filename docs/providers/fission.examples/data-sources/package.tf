data "fission_package" "orders" {
  name = "orders"
}

output "orders_build_status" {
  value = data.fission_package.orders.build_status
}
