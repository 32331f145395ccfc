terraform {
  required_providers {
    fission = {
      source  = "terraform.local/sless/fission"
      version = "~> 0.1.20"
    }
  }
}

# The address and the token come from FISSION_ENDPOINT and FISSION_TOKEN.
provider "fission" {}

variable "signing_key" {
  description = "Signs receipts. Set your own before anyone relies on them."
  type        = string
  sensitive   = true
  default     = "only-for-trying-this-out"
}

variable "restock_schedule" {
  description = "When to look for products that are running out."
  type        = string
  default     = "0 6 * * *"
}

locals {
  # Prices are in cents.
  catalog = jsonencode([
    { sku = "kettle", name = "Gooseneck kettle", price = 4900, stock = 12 },
    { sku = "mug", name = "Stoneware mug", price = 1400, stock = 3 },
    { sku = "sencha", name = "Sencha, 100 g", price = 950, stock = 40 },
  ])
  shipping_rates = jsonencode({ de = 490, fr = 690, us = 1900 })

  # Each has its code in functions/<key>.
  functions = {
    products = {
      runtime = "nodejs"
      url     = "/shop/products"
      env     = { CATALOG = local.catalog }
    }
    product = {
      runtime = "nodejs"
      url     = "/shop/products/{sku}"
      env     = { CATALOG = local.catalog }
    }
    shipping = {
      runtime = "python"
      url     = "/shop/shipping/{country}"
      env     = { SHIPPING_RATES = local.shipping_rates }
    }
    checkout = {
      runtime   = "nodejs"
      url       = "/shop/checkout"
      methods   = ["POST"]
      env       = { CATALOG = local.catalog, SHIPPING_RATES = local.shipping_rates }
      needs_key = true
    }
    order = {
      runtime   = "python"
      url       = "/shop/orders/{receipt}"
      needs_key = true
    }
    stock-report = {
      runtime = "python"
      url     = "/shop/admin/stock"
      env     = { CATALOG = local.catalog }
      private = true
    }
    restock = {
      runtime  = "nodejs"
      schedule = var.restock_schedule
      env      = { CATALOG = local.catalog, LOW_STOCK = "5" }
    }
  }
}

resource "fission_simple_function" "shop" {
  for_each = local.functions

  name     = "shop-${each.key}"
  runtime  = each.value.runtime
  code_dir = "${path.module}/functions/${each.key}"
  url      = try(each.value.url, null)
  methods  = try(each.value.methods, null)
  schedule = try(each.value.schedule, null)
  private  = try(each.value.private, false)

  env_vars        = try(each.value.env, null)
  secret_env_vars = try(each.value.needs_key, false) ? { SIGNING_KEY = var.signing_key } : null
}

output "urls" {
  value = { for name, function in fission_simple_function.shop : name => function.invoke_url if function.url != null }
}
