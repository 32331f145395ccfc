data "fission_http_trigger" "order" {
  name = "order"
}

output "order_invoke_url" {
  value = data.fission_http_trigger.order.invoke_url
}
