data "fission_function" "orders" {
  name = "orders"
}

output "orders_entrypoint" {
  value = data.fission_function.orders.entrypoint
}
