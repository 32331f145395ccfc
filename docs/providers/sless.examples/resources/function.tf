variable "api_key" {
  type      = string
  sensitive = true
}

# orders/handler.py has `def handle(event)`.
resource "sless_function" "orders" {
  name       = "orders"
  runtime    = "python3.11"
  source_dir = "${path.module}/orders"

  env_vars        = { CURRENCY = "EUR" }
  secret_env_vars = { API_KEY = var.api_key }
}
