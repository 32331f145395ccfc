resource "sless_trigger" "http" {
  name         = "orders-http"
  type         = "http"
  function_ref = sless_function.orders.name
}

resource "sless_trigger" "nightly" {
  name         = "orders-nightly"
  type         = "cron"
  function_ref = sless_function.orders.name
  schedule     = "CRON_TZ=Europe/Berlin 0 1 * * *"
}

resource "sless_trigger" "placed" {
  name         = "orders-placed"
  type         = "queue"
  function_ref = sless_function.orders.name
  queue        = "placed"
}

output "orders_url" {
  value = sless_trigger.http.trigger_url
}
