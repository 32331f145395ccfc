data "fission_simple_functions" "shop" {
  labels = { team = "shop" }
}

output "shop_simple_functions" {
  value = { for item in data.fission_simple_functions.shop.items : item.name => item.invoke_url }
}
