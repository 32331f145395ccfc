resource "fission_canary" "api" {
  name              = "api"
  trigger           = fission_http_trigger.api.name
  old_function      = fission_function.orders.name
  new_function      = fission_function.orders_next.name
  weight_increment  = 30
  duration          = "5m"
  failure_threshold = 2
}
