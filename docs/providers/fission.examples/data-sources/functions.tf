data "fission_functions" "shop" {
  labels = { team = "shop" }
}

output "shop_functions" {
  value = { for item in data.fission_functions.shop.items : item.name => item.entrypoint }
}
