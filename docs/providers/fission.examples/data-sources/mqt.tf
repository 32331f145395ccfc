data "fission_mqt" "orders" {
  name = "orders"
}

output "orders_topic" {
  value = data.fission_mqt.orders.topic
}
