resource "fission_http_trigger" "order" {
  name     = "order"
  function = fission_function.orders.name
  url      = "/orders/{id}"
  methods  = ["GET", "PUT"]
}

# Everything under /api, with a tenth going to the next version.
resource "fission_http_trigger" "api" {
  name   = "api"
  prefix = "/api"

  function_weights = {
    (fission_function.orders.name)      = 90
    (fission_function.orders_next.name) = 10
  }
}
